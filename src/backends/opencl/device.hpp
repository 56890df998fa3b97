#pragma once

#include "backends/opencl/api.hpp"
#include "device/device.hpp"

namespace gpubench::opencl {

std::unique_ptr<Device> open_device(const cl::Device& device);
DevicePair open_device_pair(const cl::Device& first, const cl::Device& second);

}  // namespace gpubench::opencl
