#pragma once

#include <stdexcept>
#include <variant>

#include "device/staging.hpp"
#include "measure/pattern.hpp"

namespace gpubench {

class WrongData : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The bytes [begin, end) of a buffer on either side; owns nothing.
struct Region {
  std::variant<std::span<std::byte>, DeviceBuffer*> buffer;
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] bool is_on_host() const { return buffer.index() == 0; }
  // About the last page.
  [[nodiscard]] Region tail() const;
};

// Writes patterns into the buffers of one device and its host, and compares them with patterns.
// Device buffers pass through pinned chunks, on queues of the checker's own.
class Checker {
 public:
  // Chunks of half the usual size are nearly as fast, and take half the time to pin.
  explicit Checker(Device& device)
      : staging_(device, usable_cpus(), Staging::usual_chunk_bytes / 2) {}

  void fill(const Region& region, const Pattern& pattern);
  // Throws WrongData, saying `when` it was found.
  void expect(const Region& region, const Pattern& pattern, std::string_view when);

 private:
  void for_host_slices(const Region& region, const Staging::ChunkWork& work);

  std::mutex one_caller_;
  Staging staging_;
};

}  // namespace gpubench
