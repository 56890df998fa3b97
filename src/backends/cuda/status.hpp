#pragma once

#include <cuda_runtime_api.h>

#include <string>
#include <string_view>

namespace gpubench::cuda {

// "cudaErrorNoDevice (100): no CUDA-capable device is detected"
std::string describe(cudaError_t status);

// 13000 is CUDA 13.0, and 0 is no driver.
int driver_version();

int attribute_of(int ordinal, cudaDeviceAttr attribute);

// Unless the call succeeded, throws OutOfMemory or DeviceError, naming the attempt.
void check(cudaError_t status, std::string_view attempt);

}  // namespace gpubench::cuda
