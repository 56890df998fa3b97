#pragma once

#include "device/device.hpp"

namespace gpubench::cuda {

std::unique_ptr<Device> open_device(int ordinal);

}  // namespace gpubench::cuda
