#pragma once

#include <cuda_runtime.h>

#include <climits>
#include <cstddef>

namespace gpubench::cuda_kernels {

inline std::size_t blocks_for(std::size_t items, std::size_t per_block) {
  return (items + per_block - 1) / per_block;
}

// Unlike <<<>>>, returns this launch's own status. cudaErrorNotSupported means too many blocks.
template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), std::size_t blocks, dim3 block,
                   cudaStream_t stream, Arguments... arguments) {
  if (blocks > INT_MAX) {
    return cudaErrorNotSupported;
  }
  return [&](Parameters... converted) {
    void* pointers[] = {&converted..., nullptr};
    return cudaLaunchKernel(kernel, static_cast<unsigned>(blocks), block, pointers, 0, stream);
  }(arguments...);
}

}  // namespace gpubench::cuda_kernels
