#pragma once

#include <cuda_runtime_api.h>

#include "device/device.hpp"

namespace gpubench::cuda {

// Makes it the current GPU too.
cudaError_t make_context(int ordinal);

std::unique_ptr<Device> open_device(int ordinal);

// For a context on that GPU which every thread that uses the device has made current.
std::unique_ptr<Device> open_current_context(int ordinal);

// Both ends of a flow may be the same GPU.
DeviceGroup open_device_group(const Job& job);

}  // namespace gpubench::cuda
