#include "backends/cuda/status.hpp"

#include <fmt/format.h>

#include "device/errors.hpp"

namespace gpubench::cuda {

std::string describe(cudaError_t status) {
  return fmt::format("{} ({}): {}", cudaGetErrorName(status), static_cast<int>(status),
                     cudaGetErrorString(status));
}

void check(cudaError_t status, std::string_view attempt) {
  if (status == cudaSuccess) {
    return;
  }
  const std::string message = fmt::format("{}: {}", attempt, describe(status));
  switch (status) {
    case cudaErrorMemoryAllocation:
      throw OutOfMemory(message);
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
      throw Unsupported(message + "; build gpubench for this GPU, with a toolkit that knows it");
    default:
      throw DeviceError(message, status);
  }
}

}  // namespace gpubench::cuda
