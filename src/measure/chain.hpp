#pragma once

#include <cstdint>

namespace gpubench {

// One cycle through all of so many links, computed and not stored.
class Chain {
 public:
  Chain(std::uint64_t links, bool is_random);

  // Gives some link even for a number past the end.
  [[nodiscard]] std::uint64_t after(std::uint64_t link) const;

 private:
  std::uint64_t links_;
  std::uint64_t mask_;
  bool is_random_;
};

}  // namespace gpubench
