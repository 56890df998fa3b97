#pragma once

#include <span>
#include <variant>

#include "device/kernel.hpp"

// Copies that move a buffer in pieces. At least one end of each is on the device.
namespace gpubench {

// Where a copy starts: in the host's memory, or in the device's.
struct CopyEnd {
  std::variant<std::span<std::byte>, DeviceAddress> place;

  [[nodiscard]] bool is_on_host() const { return place.index() == 0; }
  [[nodiscard]] std::span<std::byte> on_host() const { return std::get<0>(place); }
  [[nodiscard]] DeviceAddress on_device() const { return std::get<1>(place); }
  [[nodiscard]] CopyEnd plus(std::size_t bytes) const {
    return is_on_host() ? CopyEnd{on_host().subspan(bytes)} : CopyEnd{on_device().plus(bytes)};
  }
};

// Piece i of the destination becomes piece places[i] of the source. The list is read within the
// call.
struct PieceCopy {
  CopyEnd to;
  CopyEnd from;
  std::size_t piece_bytes = 0;
  std::span<const std::uint32_t> places;
};

// The same by one kernel, at any size and alignment. Its list is on the device.
struct GatherKernel {
  DeviceAddress to;
  DeviceAddress from;
  std::size_t piece_bytes = 0;
  DeviceBuffer* places = nullptr;
  std::size_t pieces = 0;
  // As a CopyKernel's.
  bool crosses_link = false;
};

// Rows start `pitch` bytes apart at both ends. The gaps between them are left as they are.
struct RowCopy {
  CopyEnd to;
  CopyEnd from;
  std::size_t row_bytes = 0;
  std::size_t rows = 0;
  std::size_t pitch = 0;
};

}  // namespace gpubench
