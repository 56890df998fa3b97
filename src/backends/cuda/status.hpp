#pragma once

#include <cuda_runtime_api.h>

#include <string>
#include <string_view>

namespace gpubench::cuda {

// "cudaErrorNoDevice (100): no CUDA-capable device is detected"
std::string describe(cudaError_t status);

// Unless the call succeeded, throws OutOfMemory, Unsupported or DeviceError, naming the attempt.
void check(cudaError_t status, std::string_view attempt);

}  // namespace gpubench::cuda
