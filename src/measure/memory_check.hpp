#pragma once

#include "device/device.hpp"

namespace gpubench {

// Throws OutOfMemory, with the figures, if the case's buffers do not fit. Linux grants memory that
// it does not have and kills the process later, so trying is no way to find out.
void require_memory(const Case& work, const MemoryLimits& limits,
                    std::optional<std::uint64_t> free_host_bytes);

}  // namespace gpubench
