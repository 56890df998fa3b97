#include <algorithm>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/square.hpp"

namespace gpubench::cuda_kernels {
namespace {

// Blocks of 1024 gain 1% on an H100, but lose 3% on an H200.
constexpr unsigned block_threads = 256;
constexpr unsigned naive_block_side = 5;

// What one thread moves with one load and one store.
template <class T>
struct alignas(16) Packet {
  static constexpr unsigned count = 16 / sizeof(T);
  T elements[count];
};

template <class T>
__device__ T squared(T value) {
  return value * value;
}

__device__ float2 squared(float2 value) {
  return {value.x * value.x - value.y * value.y, 2 * value.x * value.y};
}

// One packet a thread and no loop: blocks then sweep memory in order, which suits DRAM best.
template <class T>
__global__ void square_packets(T* out, const T* in, std::size_t count) {
  const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::size_t first = index * Packet<T>::count;
  if (first + Packet<T>::count <= count) {
    Packet<T> packet = reinterpret_cast<const Packet<T>*>(in)[index];
    for (T& element : packet.elements) {
      element = squared(element);
    }
    reinterpret_cast<Packet<T>*>(out)[index] = packet;
  } else {
    for (std::size_t i = first; i < count; ++i) {
      out[i] = squared(in[i]);
    }
  }
}

template <class T>
__global__ void square_elements(T* out, const T* in, std::size_t count) {
  const std::size_t index =
      (std::size_t{blockIdx.x} * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (index < count) {
    out[index] = squared(in[index]);
  }
}

}  // namespace

template <class T>
cudaError_t square(SquareShape shape, T* out, const T* in, std::size_t count, cudaStream_t stream) {
  if (shape == SquareShape::tuned) {
    return launch(square_packets<T>, blocks_for(count, Packet<T>::count * block_threads),
                  block_threads, stream, out, in, count);
  }
  const dim3 block =
      shape == SquareShape::naive ? dim3(naive_block_side, naive_block_side) : block_threads;
  return launch(square_elements<T>, blocks_for(count, block.x * block.y), block, stream, out, in,
                count);
}

template cudaError_t square(SquareShape, float*, const float*, std::size_t, cudaStream_t);
template cudaError_t square(SquareShape, double*, const double*, std::size_t, cudaStream_t);
template cudaError_t square(SquareShape, float2*, const float2*, std::size_t, cudaStream_t);

int oldest_architecture() {
  return std::min({__CUDA_ARCH_LIST__}) / 10;
}

}  // namespace gpubench::cuda_kernels
