#pragma once

#include "device/device.hpp"

namespace gpubench::cuda {

std::unique_ptr<Device> open_device(int ordinal);

// Both ends may be the same GPU.
DevicePair open_device_pair(int first, int second);

}  // namespace gpubench::cuda
