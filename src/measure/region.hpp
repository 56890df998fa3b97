#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "device/device.hpp"

namespace gpubench {

// Some bytes of a buffer on either side; owns nothing.
struct Region {
  std::variant<HostBuffer*, DeviceBuffer*> buffer;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  // In host memory that the device copies from and to directly.
  bool is_pinned = false;
  // For messages, such as "in host memory".
  std::string_view place;

  [[nodiscard]] bool is_on_host() const { return buffer.index() == 0; }
  // To the end of the buffer, since a repetition may write further on.
  [[nodiscard]] std::span<std::byte> host_room() const {
    return std::get<HostBuffer*>(buffer)->bytes().subspan(offset);
  }
  [[nodiscard]] std::span<std::byte> host_bytes() const { return host_room().first(bytes); }
  [[nodiscard]] DeviceAddress address() const {
    return {.buffer = std::get<DeviceBuffer*>(buffer), .offset = offset};
  }

  // So many bytes from so far in, which may lie past the end if the buffer has the room.
  [[nodiscard]] Region part(std::size_t start, std::size_t count) const {
    Region result = *this;
    result.offset += start;
    result.bytes = count;
    return result;
  }
};

}  // namespace gpubench
