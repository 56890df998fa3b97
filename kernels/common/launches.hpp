#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

// The kernels of the models whose device memory is reached by plain pointers. src/device/kernel.hpp
// says what each must do.
namespace gpubench::launches {

struct alignas(8) Complex {
  float real;
  float imaginary;
};

template <class T>
struct Square {
  T* out;
  const T* in;
  std::size_t count;
  // If false, the kernel is a bare directive or a plain range, as a newcomer would write it.
  bool is_tuned;
};

struct Copy {
  unsigned char* out;
  const unsigned char* in;
  std::size_t count;
};

struct Read {
  std::uint32_t* sum;
  const std::uint32_t* words;
  std::size_t bytes;
};

struct Write {
  std::uint32_t* words;
  std::size_t bytes;
  std::uint32_t first;
  std::uint32_t step;
};

struct Empty {};

struct Chase {
  std::uint64_t* state;
  const std::uint64_t* links;
  std::size_t steps;
};

using Launch =
    std::variant<Square<float>, Square<double>, Square<Complex>, Copy, Read, Write, Empty, Chase>;

}  // namespace gpubench::launches
