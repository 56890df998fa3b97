#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "kernels/common/patterns.hpp"

// Each queues the kernel that device/device.hpp describes.
namespace gpubench::cuda_kernels {

cudaError_t fill(void* to, std::size_t bytes, const patterns::Recipe& recipe, cudaStream_t stream);

cudaError_t compare(patterns::Tally* tally, const void* from, std::size_t bytes,
                    const patterns::Recipe& recipe, cudaStream_t stream);

}  // namespace gpubench::cuda_kernels
