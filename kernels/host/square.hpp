#pragma once

#include <complex>
#include <span>

// out[i] = in[i] * in[i] on one thread, for T float, double or std::complex<float>.
namespace gpubench::host_kernels {

// One element at a time.
template <class T>
void square_elements(std::span<T> out, std::span<const T> in);

// With vector instructions. Stores that bypass the
// cache save reading `out` first, which pays when it would not stay in the cache anyway.
template <class T>
void square_vectors(std::span<T> out, std::span<const T> in, bool bypass_cache);

}  // namespace gpubench::host_kernels
