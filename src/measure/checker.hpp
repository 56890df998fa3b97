#pragma once

#include <stdexcept>
#include <variant>

#include "core/size.hpp"
#include "device/device.hpp"
#include "device/thread_pool.hpp"
#include "measure/pattern.hpp"

namespace gpubench {

class WrongData : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The bytes [begin, end) of a buffer on either side; owns nothing.
struct Region {
  std::variant<HostBuffer*, DeviceBuffer*> buffer;
  std::size_t begin = 0;
  std::size_t end = 0;

  // About the last page.
  [[nodiscard]] Region tail() const;
};

// Writes patterns into buffers and compares buffers with them. Device buffers pass through one
// chunk of pinned memory on a queue of its own.
class Checker {
 public:
  static constexpr std::size_t chunk_bytes = 32 * mib;

  Checker(Device& device, ThreadPool& threads);

  void fill(const Region& region, const Pattern& pattern);
  // Throws WrongData, saying `when` it was found.
  void expect(const Region& region, const Pattern& pattern, std::string_view when);

 private:
  void write(std::span<std::byte> bytes, std::uint64_t position, const Pattern& pattern);
  void compare(std::span<const std::byte> bytes, std::uint64_t position, const Pattern& pattern,
               std::string_view when);
  [[nodiscard]] std::span<std::byte> chunk_at(std::size_t position, const Region& region) const;

  ThreadPool* threads_;
  std::unique_ptr<HostBuffer> chunk_;
  std::unique_ptr<Queue> queue_;
};

}  // namespace gpubench
