#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/patterns.hpp"

namespace gpubench::cuda_kernels {
namespace {

using Byte = unsigned char;
using patterns::Word;

constexpr unsigned block_threads = 256;
constexpr unsigned words_per_thread = 4;
constexpr std::size_t bytes_per_block = sizeof(Word) * words_per_thread * block_threads;

__device__ std::size_t word_index(unsigned turn) {
  return (std::size_t{blockIdx.x} * words_per_thread + turn) * block_threads + threadIdx.x;
}

// Most blocks have random bits, and no end of the buffer. Without a branch for each word, they keep
// up with the memory even when the power cap lowers the clock.
__device__ bool is_plain_block(const Byte* start, std::size_t bytes,
                               const patterns::Recipe& recipe) {
  return recipe.kind == patterns::Kind::random_bits && !recipe.is_inverted &&
         reinterpret_cast<std::uintptr_t>(start) % sizeof(ulonglong2) == 0 &&
         (std::size_t{blockIdx.x} + 1) * bytes_per_block < bytes;
}

constexpr unsigned pairs_per_thread = words_per_thread / 2;

__device__ std::size_t pair_index(unsigned turn) {
  return (std::size_t{blockIdx.x} * pairs_per_thread + turn) * block_threads + threadIdx.x;
}

__device__ ulonglong2 pair_at(const patterns::Recipe& recipe, std::size_t index) {
  const patterns::Recipe plain{recipe.seed, recipe.start};
  return {patterns::word_at(plain, 2 * index), patterns::word_at(plain, 2 * index + 1)};
}

__device__ void count_if_wrong(patterns::Tally* tally, Word wrong_bits) {
  if (wrong_bits != 0) {
    atomicAdd(&tally->wrong_words, 1U);
    atomicOr(&tally->wrong_low_bits, static_cast<std::uint32_t>(wrong_bits));
    atomicOr(&tally->wrong_high_bits, static_cast<std::uint32_t>(wrong_bits >> 32));
  }
}

__device__ void compare_plain_block(patterns::Tally* tally, const ulonglong2* from,
                                    const patterns::Recipe& recipe) {
  ulonglong2 loaded[pairs_per_thread];
  for (unsigned turn = 0; turn < pairs_per_thread; ++turn) {
    loaded[turn] = from[pair_index(turn)];
  }
#pragma unroll
  for (unsigned turn = 0; turn < pairs_per_thread; ++turn) {
    const ulonglong2 expected = pair_at(recipe, pair_index(turn));
    if (loaded[turn].x != expected.x || loaded[turn].y != expected.y) {
      count_if_wrong(tally, loaded[turn].x ^ expected.x);
      count_if_wrong(tally, loaded[turn].y ^ expected.y);
    }
  }
}

__global__ void fill_words(Byte* to, std::size_t bytes, patterns::Recipe recipe) {
  if (is_plain_block(to, bytes, recipe)) {
    for (unsigned turn = 0; turn < pairs_per_thread; ++turn) {
      reinterpret_cast<ulonglong2*>(to)[pair_index(turn)] = pair_at(recipe, pair_index(turn));
    }
    return;
  }
  for (unsigned turn = 0; turn < words_per_thread; ++turn) {
    const std::size_t index = word_index(turn);
    const Word word = patterns::word_at(recipe, index);
    if (index < bytes / sizeof(Word)) {
      reinterpret_cast<Word*>(to)[index] = word;
    } else {
      for (std::size_t i = index * sizeof(Word); i < bytes; ++i) {
        to[i] = static_cast<Byte>(word >> (i % sizeof(Word) * 8));
      }
    }
  }
}

__global__ void compare_words(patterns::Tally* tally, const Byte* from, std::size_t bytes,
                              patterns::Recipe recipe) {
  if (is_plain_block(from, bytes, recipe)) {
    compare_plain_block(tally, reinterpret_cast<const ulonglong2*>(from), recipe);
    return;
  }
  // All loads are under way before the first is needed.
  Word loaded[words_per_thread];
  for (unsigned turn = 0; turn < words_per_thread; ++turn) {
    const std::size_t index = word_index(turn);
    loaded[turn] = index < bytes / sizeof(Word) ? reinterpret_cast<const Word*>(from)[index] : 0;
  }
#pragma unroll
  for (unsigned turn = 0; turn < words_per_thread; ++turn) {
    const std::size_t index = word_index(turn);
    const Word expected = patterns::word_at(recipe, index);
    Word wrong_bits = 0;
    if (index < bytes / sizeof(Word)) {
      wrong_bits = loaded[turn] ^ expected;
    } else {
      for (std::size_t i = index * sizeof(Word); i < bytes; ++i) {
        const unsigned shift = i % sizeof(Word) * 8;
        wrong_bits |= ((from[i] ^ (expected >> shift)) & 0xFF) << shift;
      }
    }
    count_if_wrong(tally, wrong_bits);
    if (index == (bytes - 1) / sizeof(Word)) {
      atomicAdd(&tally->kernels, 1U);
    }
  }
}

}  // namespace

cudaError_t fill(void* to, std::size_t bytes, const patterns::Recipe& recipe, cudaStream_t stream) {
  return launch(fill_words, blocks_for(bytes, bytes_per_block), block_threads, stream,
                static_cast<Byte*>(to), bytes, recipe);
}

cudaError_t compare(patterns::Tally* tally, const void* from, std::size_t bytes,
                    const patterns::Recipe& recipe, cudaStream_t stream) {
  return launch(compare_words, blocks_for(bytes, bytes_per_block), block_threads, stream, tally,
                static_cast<const Byte*>(from), bytes, recipe);
}

}  // namespace gpubench::cuda_kernels
