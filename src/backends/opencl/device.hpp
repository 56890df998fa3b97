#pragma once

#include "backends/opencl/api.hpp"
#include "device/device.hpp"

namespace gpubench::opencl {

std::unique_ptr<Device> open_device(const cl::Device& device);
DeviceGroup open_device_group(const std::vector<cl::Device>& devices);

}  // namespace gpubench::opencl
