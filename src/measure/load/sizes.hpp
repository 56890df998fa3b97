#pragma once

#include <cstdint>
#include <optional>

#include "device/device.hpp"

namespace gpubench {

// What a soak takes of one GPU.
struct LoadSizes {
  std::uint64_t walked_bytes = 0;
  // What goes each way in one step.
  std::uint64_t host_bytes = 0;
  std::uint64_t peer_bytes = 0;
};

// `wanted` is what is to be walked over, or null for most of what is free. `host_bytes` is this
// GPU's share of the host's free memory. Throws OutOfMemory.
LoadSizes size_the_load(Device& device, std::optional<std::uint64_t> wanted, bool has_peers,
                        std::optional<std::uint64_t> host_bytes);

}  // namespace gpubench
