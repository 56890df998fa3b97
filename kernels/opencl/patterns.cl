// Fills and compares with the words of kernels/common/patterns.hpp, which gives the reasons. The
// numbers of the kinds, and the order of a tally's members, are that file's.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

enum { RANDOM_BITS, RAMP, F32, F64, C64 };
enum { KERNELS, WRONG_WORDS, WRONG_LOW_BITS, WRONG_HIGH_BITS };

#define RAMP_STEP 0x9E3779B1U
#define RECIPE ulong seed, ulong start, uint kind, uint is_squared, uint is_inverted
#define WORD_AT(index) (word_at(seed, start + (index), kind, is_squared) ^ (is_inverted ? ~0UL : 0))

ulong word_at(ulong seed, ulong index, uint kind, uint is_squared) {
  ulong word = (seed + index) * 0x9E3779B97F4A7C15UL;
  word = (word ^ (word >> 32)) * 0xD6E8FEB86659FD93UL;
  word ^= word >> 32;
  if (kind == RAMP) {
    const uint low = (uint)(seed + 2 * index * RAMP_STEP);
    return upsample(low + RAMP_STEP, low);
  }
  if (kind == F32) {
    const float2 pair = as_float2((word & 0x87FFFFFF87FFFFFFUL) | 0x3800000038000000UL);
    return as_ulong(is_squared ? pair * pair : pair);
  }
#ifdef cl_khr_fp64
  if (kind == F64) {
    const double value = as_double((word & 0x80FFFFFFFFFFFFFFUL) | 0x3F00000000000000UL);
    return as_ulong(is_squared ? value * value : value);
  }
#endif
  if (kind == C64) {
    const float2 z = as_float2((word & 0x80FFE00080FFE000UL) | 0x3F0000003F000000UL);
    return as_ulong(is_squared ? (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) : z);
  }
  return word;
}

kernel void fill_words(global uchar* to, ulong offset, ulong bytes, RECIPE) {
  to += offset;
  const ulong index = work_item_index();
  const ulong word = WORD_AT(index);
  if (index < bytes / 8) {
    ((global ulong*)to)[index] = word;
  } else {
    for (ulong i = index * 8; i < bytes; ++i) {
      to[i] = word >> (i % 8 * 8);
    }
  }
}

kernel void compare_words(global uint* tally, global const uchar* from, ulong offset, ulong bytes,
                          RECIPE) {
  from += offset;
  const ulong index = work_item_index();
  const ulong expected = WORD_AT(index);
  ulong wrong_bits = 0;
  if (index < bytes / 8) {
    wrong_bits = ((global const ulong*)from)[index] ^ expected;
  } else {
    for (ulong i = index * 8; i < bytes; ++i) {
      wrong_bits |= ((from[i] ^ (expected >> (i % 8 * 8))) & 0xFF) << (i % 8 * 8);
    }
  }
  if (wrong_bits != 0) {
    atomic_inc(&tally[WRONG_WORDS]);
    atomic_or(&tally[WRONG_LOW_BITS], (uint)wrong_bits);
    atomic_or(&tally[WRONG_HIGH_BITS], (uint)(wrong_bits >> 32));
  }
  if (index == (bytes - 1) / 8) {
    atomic_inc(&tally[KERNELS]);
  }
}
