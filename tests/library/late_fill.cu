#include "late_fill.hpp"

namespace gpubench::test {
namespace {

__device__ unsigned long long nanoseconds() {
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void late_fill(float* device, std::size_t count, float value) {
  for (const auto start = nanoseconds(); nanoseconds() - start < 200'000'000;) {
  }
  for (std::size_t i = threadIdx.x; i < count; i += blockDim.x) {
    device[i] = value;
  }
}

}  // namespace

cudaError_t queue_late_fill(float* device, std::size_t count, float value, cudaStream_t stream) {
  late_fill<<<1, 1024, 0, stream>>>(device, count, value);
  return cudaGetLastError();
}

}  // namespace gpubench::test
