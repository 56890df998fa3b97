#include "kernels/host/square.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <atomic>
#include <bit>
#include <cstdint>

namespace gpubench::host_kernels {
namespace {

using Complex = std::complex<float>;

template <class T>
T squared(T value) {
  return value * value;
}

// std::complex's own product calls a library routine to sort out infinities.
Complex squared(Complex value) {
  return {(value.real() * value.real()) - (value.imag() * value.imag()),
          2 * value.real() * value.imag()};
}

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics): other processors take the plain loop

[[gnu::target("avx")]] __m256 squared_vector(__m256 values, float /*type*/) {
  return _mm256_mul_ps(values, values);
}

[[gnu::target("avx")]] __m256 squared_vector(__m256 values, double /*type*/) {
  const __m256d doubles = _mm256_castps_pd(values);
  return _mm256_castpd_ps(_mm256_mul_pd(doubles, doubles));
}

// (a, b) becomes (a a - b b, a b + b a).
[[gnu::target("avx")]] __m256 squared_vector(__m256 values, Complex /*type*/) {
  const __m256 swapped = _mm256_permute_ps(values, 0b10'11'00'01);
  return _mm256_addsub_ps(_mm256_mul_ps(_mm256_moveldup_ps(values), values),
                          _mm256_mul_ps(_mm256_movehdup_ps(values), swapped));
}

// Returns how many elements it has done.
template <class T>
[[gnu::target("avx")]] std::size_t square_with_avx(std::span<T> out, std::span<const T> in,
                                                   bool bypass_cache) {
  constexpr std::size_t lanes = sizeof(__m256) / sizeof(T);
  const std::size_t whole = in.size() / lanes * lanes;
  for (std::size_t i = 0; i < whole; i += lanes) {
    // NOLINTBEGIN(cppcoreguidelines-pro-type-reinterpret-cast): AVX loads and stores may alias
    const __m256 result =
        squared_vector(_mm256_loadu_ps(reinterpret_cast<const float*>(&in[i])), T{});
    auto* const target = reinterpret_cast<float*>(&out[i]);
    // NOLINTEND(cppcoreguidelines-pro-type-reinterpret-cast)
    if (bypass_cache) {
      _mm256_stream_ps(target, result);
    } else {
      _mm256_storeu_ps(target, result);
    }
  }
  if (bypass_cache) {
    _mm_sfence();
  }
  return whole;
}

// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace

template <class T>
void square_elements(std::span<T> out, std::span<const T> in) {
  for (std::size_t i = 0; i < in.size(); ++i) {
    out[i] = squared(in[i]);
    // Costs no instruction, but keeps the compiler from vectorising the loop.
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
}

template <class T>
void square_vectors(std::span<T> out, std::span<const T> in, [[maybe_unused]] bool bypass_cache) {
  std::size_t done = 0;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) {
    const bool is_aligned = std::bit_cast<std::uintptr_t>(out.data()) % sizeof(__m256) == 0;
    done = square_with_avx(out, in, bypass_cache && is_aligned);
  }
#endif
  for (std::size_t i = done; i < in.size(); ++i) {
    out[i] = squared(in[i]);
  }
}

template void square_elements(std::span<float>, std::span<const float>);
template void square_elements(std::span<double>, std::span<const double>);
template void square_elements(std::span<Complex>, std::span<const Complex>);
template void square_vectors(std::span<float>, std::span<const float>, bool);
template void square_vectors(std::span<double>, std::span<const double>, bool);
template void square_vectors(std::span<Complex>, std::span<const Complex>, bool);

}  // namespace gpubench::host_kernels
