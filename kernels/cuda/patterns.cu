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

__global__ void fill_words(Byte* to, std::size_t bytes, patterns::Recipe recipe) {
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
    if (wrong_bits != 0) {
      atomicAdd(&tally->wrong_words, 1U);
      atomicOr(&tally->wrong_low_bits, static_cast<std::uint32_t>(wrong_bits));
      atomicOr(&tally->wrong_high_bits, static_cast<std::uint32_t>(wrong_bits >> 32));
    }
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
