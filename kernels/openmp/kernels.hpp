#pragma once

#include "kernels/common/launches.hpp"

// Each returns when it is done. `device` is OpenMP's number.
namespace gpubench::openmp_kernels {

enum class Place : std::uint8_t {
  host,
  // LLVM can present the CPU as offload devices.
  cpu_as_device,
  gpu
};

// Found by running a kernel, since the runtime may fall back to the CPU without saying so.
Place where_kernels_run(int device);

void run(const launches::Launch& launch, int device, bool is_gpu);

}  // namespace gpubench::openmp_kernels
