#pragma once

#include "device/device.hpp"

namespace gpubench {

// Throws OutOfMemory, with the figures, if the case's buffers do not fit with so much `room` after
// each. Linux grants memory that it does not have and kills the process later, so trying is no way
// to find out. Returns how much of the host's memory the buffers take.
std::uint64_t require_memory(const Case& work, std::size_t room, const MemoryLimits& limits,
                             std::optional<std::uint64_t> free_host_bytes);

}  // namespace gpubench
