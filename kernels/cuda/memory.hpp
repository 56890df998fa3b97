#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

// Each queues the kernel that device/kernel.hpp describes.
namespace gpubench::cuda_kernels {

// `most_blocks` limits the grid, unless it is 0.
cudaError_t copy(void* to, const void* from, std::size_t bytes, unsigned most_blocks,
                 cudaStream_t stream);

// So many of so many bytes each, and on the device the place of each in the source.
struct Pieces {
  const std::uint32_t* places = nullptr;
  std::size_t count = 0;
  std::size_t bytes = 0;
};

cudaError_t gather(void* to, const void* from, const Pieces& pieces, unsigned most_blocks,
                   cudaStream_t stream);

cudaError_t read(std::uint32_t* sum, const void* from, std::size_t bytes, cudaStream_t stream);

// With one block on each multiprocessor: two could share what either has loaded.
cudaError_t reread(std::uint32_t* sum, const void* from, std::size_t bytes, std::size_t passes,
                   unsigned multiprocessors, cudaStream_t stream);

cudaError_t write(void* to, std::size_t bytes, std::uint32_t first, std::uint32_t step,
                  cudaStream_t stream);

cudaError_t chase(std::uint64_t* state, const std::uint64_t* links, std::size_t steps,
                  bool bypasses_caches, cudaStream_t stream);

cudaError_t empty(cudaStream_t stream);

}  // namespace gpubench::cuda_kernels
