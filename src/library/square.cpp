#include "library/square.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <stdexcept>

#include "backends/cuda/status.hpp"
#include "base/size.hpp"
#include "kernels/cuda/square.hpp"
#include "library/context.hpp"

namespace gpubench::library {
namespace {

Location location_on_gpu(const void* array) {
  const Location location = location_of(array);
  if (location.type != cudaMemoryTypeDevice) {
    throw std::invalid_argument("square was given memory that is not on a GPU; upload it first");
  }
  return location;
}

}  // namespace

template <class T>
void square(T* out, const T* in, std::size_t count) {
  if (count == 0) {
    return;
  }
  if (count > largest_size / sizeof(T)) {
    throw std::invalid_argument("square was given a count that is negative, or beyond any memory");
  }
  const std::size_t bytes = count * sizeof(T);
  const auto to = std::bit_cast<std::uintptr_t>(out);
  const auto from = std::bit_cast<std::uintptr_t>(in);
  if ((to | from) % alignof(T) != 0) {
    throw std::invalid_argument("square needs arrays that are aligned to the size of an element");
  }
  if (to != from && std::max(to, from) - std::min(to, from) < bytes) {
    throw std::invalid_argument("square needs arrays that are the same, or do not overlap");
  }
  const Location output = location_on_gpu(out);
  const Location input = location_on_gpu(in);
  if (input.ordinal != output.ordinal) {
    throw std::invalid_argument("square needs both arrays on one GPU");
  }

  CUcontext context = context_for(output);
  CUcontext input_context = context_for(input);
  wait_for_callers_context(context);
  const ContextScope scope(context);
  require_whole_range(std::as_bytes(std::span{out, count}), Access::write, "squaring");
  require_whole_range(std::as_bytes(std::span{in, count}), Access::read, "squaring");
  if (input_context != context) {
    const ContextScope input_scope(input_context);
    wait_for_stream(nullptr);
  }

  using cuda_kernels::SquareShape;
  const auto shape = (to | from) % 16 == 0 ? SquareShape::tuned : SquareShape::scalar;
  cuda::check(cuda_kernels::square(shape, out, in, count, nullptr), "launching the square kernel");
  wait_for_stream(nullptr);
}

template void square(float*, const float*, std::size_t);
template void square(double*, const double*, std::size_t);
template void square(float2*, const float2*, std::size_t);

}  // namespace gpubench::library
