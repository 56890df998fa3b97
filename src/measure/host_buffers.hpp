#pragma once

#include <utility>

#include "base/size.hpp"
#include "device/device.hpp"
#include "measure/buffer_pool.hpp"
#include "measure/host.hpp"

namespace gpubench {

// Where a case wants its memory.
struct Placement {
  std::string numa;
  std::vector<unsigned> nodes;

  bool operator==(const Placement&) const = default;
};

// Buffers are made in whole units of this, so that cases of one size can pass theirs on although
// they need different room for their slots.
inline constexpr std::size_t allocation_unit = 2 * mib;

// What is allocated for so many bytes with that room after them.
constexpr std::size_t allocation_bytes(std::size_t bytes, std::size_t room) {
  return round_up(bytes + room, allocation_unit);
}

// Gives cases their host buffers, which must not outlive their devices. Pinned and pageable ones
// are kept for later cases.
class HostBuffers {
 public:
  explicit HostBuffers(Host& host) : host_(&host) {}

  // The first pinned buffer is made large enough for a case of this size, so that a sweep pins
  // once.
  void expect_pinned(std::size_t bytes) { expected_pinned_bytes_ = bytes; }

  std::shared_ptr<HostBuffer> take(Device& device, Memory kind, const Placement& placement,
                                   std::size_t bytes);
  void free_unused() { pool_.free_unused(); }

  // That of the last large buffer that was pinned, once.
  std::optional<double> take_pin_gb_per_s() { return std::exchange(pin_gb_per_s_, std::nullopt); }

 private:
  struct Key {
    // Null if any device can use the buffer.
    Device* device;
    Memory kind;
    Placement placement;

    bool operator==(const Key&) const = default;
  };

  [[nodiscard]] std::size_t generous_size(Device& device) const;

  Host* host_;
  std::size_t expected_pinned_bytes_ = 0;
  std::optional<double> pin_gb_per_s_;
  BufferPool<HostBuffer, Key> pool_;
};

}  // namespace gpubench
