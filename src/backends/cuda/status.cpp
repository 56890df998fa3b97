#include "backends/cuda/status.hpp"

#include <fmt/format.h>

#include "device/errors.hpp"

namespace gpubench::cuda {

std::string describe(cudaError_t status) {
  return fmt::format("{} ({}): {}", cudaGetErrorName(status), static_cast<int>(status),
                     cudaGetErrorString(status));
}

int driver_version() {
  int version = 0;
  return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

int attribute_of(int ordinal, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, ordinal), "reading an attribute of the GPU");
  return value;
}

void check(cudaError_t status, std::string_view attempt) {
  if (status == cudaSuccess) {
    return;
  }
  const std::string message = fmt::format("{}: {}", attempt, describe(status));
  switch (status) {
    case cudaErrorMemoryAllocation:
      throw OutOfMemory(message, status);
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
      // Not Unsupported: the GPU can run kernels, and a run that tried none must not pass.
      throw DeviceError(message + "; build gpubench for this GPU, with a toolkit that knows it",
                        status);
    default:
      throw DeviceError(message, status);
  }
}

}  // namespace gpubench::cuda
