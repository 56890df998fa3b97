#pragma once

#include "device/device.hpp"

namespace gpubench {

// The CPU as a device. Its queues do their work before the call returns.
std::unique_ptr<Device> open_host_device(unsigned threads,
                                         std::optional<std::uint64_t> cache_bytes);

}  // namespace gpubench
