#include <algorithm>

#include "kernels/common/passes.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/memory.hpp"

namespace gpubench::cuda_kernels {
namespace {

using Byte = unsigned char;

constexpr unsigned block_threads = 256;
// Loads across a link have a long latency, so each of the few threads keeps several in flight.
constexpr unsigned link_loads = 4;
// Each block ends in one atomic addition, so small blocks queue up there; and many loads a thread
// scatter the accesses.
constexpr unsigned read_threads = 1024;
constexpr unsigned read_loads = 4;

__device__ std::size_t thread_index() {
  return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

// Each gives the word of the source that a word of the destination comes from.
struct InOrder {
  template <class Word>
  __device__ std::size_t source_of(std::size_t word) const {
    return word;
  }
};

struct Listed {
  const std::uint32_t* places;
  std::size_t piece_bytes;

  template <class Word>
  __device__ std::size_t source_of(std::size_t word) const {
    const std::size_t piece_words = piece_bytes / sizeof(Word);
    const std::size_t piece = word / piece_words;
    return word + (places[piece] - piece) * piece_words;
  }
};

template <class Word, unsigned Loads, class Order>
__global__ void copy_words(Byte* to, const Byte* from, std::size_t bytes, Order order) {
  const std::size_t words = bytes / sizeof(Word);
  const std::size_t tile = Loads * block_threads;
  for (std::size_t first = blockIdx.x * tile + threadIdx.x; first < words;
       first += gridDim.x * tile) {
    Word loaded[Loads];
    for (unsigned i = 0; i < Loads; ++i) {
      if (first + i * block_threads < words) {
        const std::size_t source = order.template source_of<Word>(first + i * block_threads);
        loaded[i] = reinterpret_cast<const Word*>(from)[source];
      }
    }
    for (unsigned i = 0; i < Loads; ++i) {
      if (first + i * block_threads < words) {
        reinterpret_cast<Word*>(to)[first + i * block_threads] = loaded[i];
      }
    }
  }
  if (const std::size_t rest = words * sizeof(Word) + thread_index(); rest < bytes) {
    to[rest] = from[rest];
  }
}

__device__ std::uint32_t sum_of(uint4 packet) {
  return packet.x + packet.y + packet.z + packet.w;
}

__device__ void add_up_block(std::uint32_t* sum, std::uint32_t own) {
  for (unsigned distance = 16; distance > 0; distance /= 2) {
    own += __shfl_down_sync(~0U, own, distance);
  }
  __shared__ std::uint32_t warp_sums[read_threads / 32];
  if (threadIdx.x % 32 == 0) {
    warp_sums[threadIdx.x / 32] = own;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    std::uint32_t block_sum = 0;
    for (const std::uint32_t warp_sum : warp_sums) {
      block_sum += warp_sum;
    }
    atomicAdd(sum, block_sum);
  }
}

__global__ void __launch_bounds__(read_threads)
    sum_words(std::uint32_t* sum, const Byte* from, std::size_t bytes) {
  const std::size_t packets = bytes / sizeof(uint4);
  const std::size_t first = std::size_t{blockIdx.x} * read_loads * read_threads + threadIdx.x;
  std::uint32_t own = 0;
  const auto add = [&](std::size_t index) {
    own += sum_of(reinterpret_cast<const uint4*>(from)[index]);
  };
  // One bounds check for all loads lets them all start before the first result is needed.
  if (first + (read_loads - 1) * read_threads < packets) {
#pragma unroll
    for (unsigned i = 0; i < read_loads; ++i) {
      add(first + i * read_threads);
    }
  } else {
    for (std::size_t i = first; i < packets; i += read_threads) {
      add(i);
    }
  }
  if (const std::size_t rest = packets * sizeof(uint4) + thread_index(); rest < bytes) {
    own += std::uint32_t{from[rest]} << (rest % 4 * 8);
  }
  add_up_block(sum, own);
}

__global__ void __launch_bounds__(read_threads)
    sum_passes(std::uint32_t* sum, const uint4* from, std::size_t packets, std::size_t count) {
  std::uint32_t own = 0;
  // A buffer that is read more than once has under 2^32 packets.
  passes::walk(blockIdx.x, gridDim.x, packets, count, [&](unsigned begin, unsigned end) {
    unsigned index = begin + threadIdx.x;
    for (; index + (read_loads - 1) * read_threads < end; index += read_loads * read_threads) {
#pragma unroll
      for (unsigned i = 0; i < read_loads; ++i) {
        own += sum_of(from[index + i * read_threads]);
      }
    }
#pragma unroll 1
    for (; index < end; index += read_threads) {
      own += sum_of(from[index]);
    }
  });
  add_up_block(sum, own);
}

__global__ void write_ramp(Byte* to, std::size_t bytes, std::uint32_t first, std::uint32_t step) {
  const std::size_t index = thread_index();
  const std::uint32_t word = first + static_cast<std::uint32_t>(index * 4) * step;
  if (index < bytes / sizeof(uint4)) {
    reinterpret_cast<uint4*>(to)[index] = {word, word + step, word + 2 * step, word + 3 * step};
    return;
  }
  for (unsigned i = 0; index * sizeof(uint4) + i < bytes; ++i) {
    to[index * sizeof(uint4) + i] = static_cast<Byte>((word + i / 4 * step) >> (i % 4 * 8));
  }
}

// `Link` is volatile where every load must go to the memory itself.
template <class Link>
__global__ void follow_links(std::uint64_t* state, const Link* links, std::size_t steps) {
  std::uint64_t word = state[0];
  for (std::size_t step = 0; step < steps; ++step) {
    word = links[word];
  }
  state[0] = word;
  state[1] += steps;
}

__global__ void do_nothing() {}

template <class Word, class Order>
cudaError_t copy_as(void* to, const void* from, std::size_t bytes, Order order,
                    unsigned most_blocks, cudaStream_t stream) {
  const unsigned loads = most_blocks == 0 ? 1 : link_loads;
  const std::size_t blocks =
      std::min<std::size_t>(blocks_for(bytes, sizeof(Word) * loads * block_threads),
                            most_blocks == 0 ? INT_MAX : most_blocks);
  return launch(most_blocks == 0 ? copy_words<Word, 1, Order> : copy_words<Word, link_loads, Order>,
                blocks, block_threads, stream, static_cast<Byte*>(to),
                static_cast<const Byte*>(from), bytes, order);
}

// In the widest words that both addresses and `unit` are multiples of.
template <class Order>
cudaError_t copy_in(Order order, std::size_t unit, void* to, const void* from, std::size_t bytes,
                    unsigned most_blocks, cudaStream_t stream) {
  const auto bits =
      reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) | unit;
  if (bits % sizeof(uint4) == 0) {
    return copy_as<uint4>(to, from, bytes, order, most_blocks, stream);
  }
  if (bits % sizeof(std::uint32_t) == 0) {
    return copy_as<std::uint32_t>(to, from, bytes, order, most_blocks, stream);
  }
  return copy_as<Byte>(to, from, bytes, order, most_blocks, stream);
}

}  // namespace

cudaError_t copy(void* to, const void* from, std::size_t bytes, unsigned most_blocks,
                 cudaStream_t stream) {
  return copy_in(InOrder{}, 0, to, from, bytes, most_blocks, stream);
}

cudaError_t gather(void* to, const void* from, const Pieces& pieces, unsigned most_blocks,
                   cudaStream_t stream) {
  return copy_in(Listed{pieces.places, pieces.bytes}, pieces.bytes, to, from,
                 pieces.count * pieces.bytes, most_blocks, stream);
}

cudaError_t read(std::uint32_t* sum, const void* from, std::size_t bytes, cudaStream_t stream) {
  return launch(sum_words, blocks_for(bytes, sizeof(uint4) * read_loads * read_threads),
                read_threads, stream, sum, static_cast<const Byte*>(from), bytes);
}

cudaError_t reread(std::uint32_t* sum, const void* from, std::size_t bytes, std::size_t passes,
                   unsigned multiprocessors, cudaStream_t stream) {
  return launch(sum_passes, multiprocessors, read_threads, stream, sum,
                static_cast<const uint4*>(from), bytes / sizeof(uint4), passes);
}

cudaError_t write(void* to, std::size_t bytes, std::uint32_t first, std::uint32_t step,
                  cudaStream_t stream) {
  return launch(write_ramp, blocks_for(bytes, sizeof(uint4) * block_threads), block_threads, stream,
                static_cast<Byte*>(to), bytes, first, step);
}

cudaError_t chase(std::uint64_t* state, const std::uint64_t* links, std::size_t steps,
                  bool bypasses_caches, cudaStream_t stream) {
  return bypasses_caches
             ? launch(follow_links<volatile std::uint64_t>, 1, 1, stream, state, links, steps)
             : launch(follow_links<std::uint64_t>, 1, 1, stream, state, links, steps);
}

cudaError_t empty(cudaStream_t stream) {
  return launch(do_nothing, 1, 1, stream);
}

}  // namespace gpubench::cuda_kernels
