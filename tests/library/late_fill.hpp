#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace gpubench::test {

// Queues a kernel that runs for 0.2 s on one multiprocessor, and only then writes the value.
// Fortran calls it too.
extern "C" cudaError_t queue_late_fill(float* device, std::size_t count, float value,
                                       cudaStream_t stream);

}  // namespace gpubench::test
