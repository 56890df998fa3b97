#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define GPUBENCH_HOST_AND_DEVICE __host__ __device__
#else
#define GPUBENCH_HOST_AND_DEVICE
#endif

// The data that buffers are filled with, word by word, for the host and for CUDA.
// kernels/opencl/patterns.cl has the same in OpenCL C, but for the sums, which only NCCL adds up.
namespace gpubench::patterns {

using Word = std::uint64_t;

enum class Kind : std::uint8_t { random_bits, ramp, f32, f64, c64, sums };

// What some ranks of an all-reduce add up to. Each has a + weight * b, for whole numbers a and b of
// so many bits, which vary from element to element.
struct Sum {
  std::uint32_t ranks = 0;
  std::uint32_t weights = 0;
  std::uint32_t bits = 0;
};

struct Recipe {
  Word seed = 0;
  // The index, in the pattern, of the first word.
  Word start = 0;
  Kind kind = Kind::random_bits;
  bool is_squared = false;
  bool is_inverted = false;
  Sum sum;
};

// What a comparing kernel adds to. OpenCL 1.2 has no wider atomics.
struct Tally {
  // One for each kernel that reached its last word, so that one which never ran finds no favour.
  std::uint32_t kernels = 0;
  std::uint32_t wrong_words = 0;
  std::uint32_t wrong_low_bits = 0;
  std::uint32_t wrong_high_bits = 0;

  [[nodiscard]] Word wrong_bits() const { return wrong_low_bits | (Word{wrong_high_bits} << 32U); }
};

// From one 32-bit word of a ramp to the next.
inline constexpr std::uint32_t ramp_step = 0x9E3779B1;

template <class To, class From>
GPUBENCH_HOST_AND_DEVICE To bits_as(From from) {
  To to{};
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// One-to-one, so no two words of a buffer are alike and data that lands shifted cannot match.
GPUBENCH_HOST_AND_DEVICE inline Word scramble(Word index) {
  Word word = index * 0x9E3779B97F4A7C15U;
  word = (word ^ (word >> 32U)) * 0xD6E8FEB86659FD93U;
  return word ^ (word >> 32U);
}

struct FloatPair {
  float low;
  float high;
};

// Sign and fraction stay random, and the exponent lands between -15 and 0: no zero, infinity or
// subnormal, which devices treat differently, before or after squaring.
GPUBENCH_HOST_AND_DEVICE inline Word two_floats(Word bits, bool is_squared) {
  const auto pair = bits_as<FloatPair>((bits & 0x87FFFFFF87FFFFFFU) | 0x3800000038000000U);
  return bits_as<Word>(is_squared ? FloatPair{pair.low * pair.low, pair.high * pair.high} : pair);
}

GPUBENCH_HOST_AND_DEVICE inline Word one_double(Word bits, bool is_squared) {
  const auto value = bits_as<double>((bits & 0x80FFFFFFFFFFFFFFU) | 0x3F00000000000000U);
  return bits_as<Word>(is_squared ? value * value : value);
}

// Parts of 11 significant bits from 0.5 to 2 make every product and sum exact, so the square is the
// same whether or not the device fuses multiply and add.
GPUBENCH_HOST_AND_DEVICE inline Word one_complex(Word bits, bool is_squared) {
  const auto z = bits_as<FloatPair>((bits & 0x80FFE00080FFE000U) | 0x3F0000003F000000U);
  return bits_as<Word>(
      is_squared ? FloatPair{(z.low * z.low) - (z.high * z.high), 2 * z.low * z.high} : z);
}

// The numbers come from the low bits of the two halves, and the signs from the top ones.
GPUBENCH_HOST_AND_DEVICE inline Word two_sums(Word bits, Sum sum) {
  const Word more_bits = scramble(bits);
  const std::uint32_t mask = (1U << sum.bits) - 1;
  const auto one = [&](unsigned shift) {
    const std::uint32_t a = 1 + (static_cast<std::uint32_t>(bits >> shift) & mask);
    const std::uint32_t b = 1 + (static_cast<std::uint32_t>(more_bits >> shift) & mask);
    return static_cast<float>((sum.ranks * a) + (sum.weights * b));
  };
  return bits_as<Word>(FloatPair{one(0), one(32)}) | (bits & 0x8000000080000000U);
}

GPUBENCH_HOST_AND_DEVICE inline Word word_at(const Recipe& recipe, Word index) {
  index += recipe.start;
  Word word = scramble(recipe.seed + index);
  if (recipe.kind == Kind::ramp) {
    const auto low = static_cast<std::uint32_t>(recipe.seed + (2 * index * ramp_step));
    word = low | (Word{low + ramp_step} << 32U);
  } else if (recipe.kind == Kind::f32) {
    word = two_floats(word, recipe.is_squared);
  } else if (recipe.kind == Kind::f64) {
    word = one_double(word, recipe.is_squared);
  } else if (recipe.kind == Kind::c64) {
    word = one_complex(word, recipe.is_squared);
  } else if (recipe.kind == Kind::sums) {
    word = two_sums(word, recipe.sum);
  }
  return recipe.is_inverted ? ~word : word;
}

}  // namespace gpubench::patterns
