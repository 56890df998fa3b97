#pragma once

#include "device/device.hpp"

namespace gpubench {

// The CPU as a device. A queue works on the CPUs that the thread that made it may use.
std::unique_ptr<Device> open_host_device(std::optional<std::uint64_t> cache_bytes);

}  // namespace gpubench
