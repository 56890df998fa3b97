// What kernels/cuda declares, done by the host.
#include <bit>
#include <cstring>

#include "kernels/cuda/bulk_copy.hpp"
#include "kernels/cuda/memory.hpp"
#include "kernels/cuda/patterns.hpp"
#include "kernels/cuda/square.hpp"
#include "simulator/work.hpp"

namespace gpubench::cuda_kernels {
namespace {

using simulator::launch;
using Out = std::span<std::byte>;
using In = std::span<const std::byte>;

// The last of a buffer's values may be cut short.
template <class T>
T load(In bytes, std::size_t index) {
  T value{};
  const In rest = bytes.subspan(index * sizeof value);
  if (rest.size() >= sizeof value) {
    std::memcpy(&value, rest.data(), sizeof value);
  } else {
    std::memcpy(&value, rest.data(), rest.size());
  }
  return value;
}

template <class T>
void store(Out bytes, std::size_t index, const T& value) {
  const Out rest = bytes.subspan(index * sizeof value);
  if (rest.size() >= sizeof value) {
    std::memcpy(rest.data(), &value, sizeof value);
  } else {
    std::memcpy(rest.data(), &value, rest.size());
  }
}

template <class T>
std::size_t count_of(In bytes) {
  return (bytes.size() + sizeof(T) - 1) / sizeof(T);
}

template <class T>
T squared(T value) {
  return value * value;
}

float2 squared(float2 value) {
  return {(value.x * value.x) - (value.y * value.y), 2 * value.x * value.y};
}

bool are_aligned(std::size_t alignment, const void* one, const void* other = nullptr) {
  return (std::bit_cast<std::uintptr_t>(one) | std::bit_cast<std::uintptr_t>(other)) % alignment ==
         0;
}

// A real kernel would fail only as it runs, but as surely.
constexpr cudaError_t misaligned = cudaErrorMisalignedAddress;

}  // namespace

cudaError_t copy(void* to, const void* from, std::size_t bytes, unsigned /*most_blocks*/,
                 cudaStream_t stream) {
  return launch(stream, {to, bytes, from, bytes},
                [](Out out, In in) { std::memcpy(out.data(), in.data(), in.size()); });
}

// Only the source's and the destination's addresses are checked.
cudaError_t gather(void* to, const void* from, const Pieces& pieces, unsigned /*most_blocks*/,
                   cudaStream_t stream) {
  const std::size_t bytes = pieces.count * pieces.bytes;
  return launch(stream, {to, bytes, from, bytes}, [pieces](Out out, In in) {
    const In places = simulator::node().memory.data(
        std::bit_cast<simulator::Address>(pieces.places), pieces.count * sizeof *pieces.places);
    for (std::size_t i = 0; i < pieces.count; ++i) {
      std::memcpy(&out[i * pieces.bytes], &in[load<std::uint32_t>(places, i) * pieces.bytes],
                  pieces.bytes);
    }
  });
}

cudaError_t has_bulk_copy(bool& has_it) {
  return simulator::answer([&](simulator::Node& node) {
    has_it = node.machine.gpus.at(node.context().gpu).model.architecture >= 90;
  });
}

cudaError_t bulk_copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  return are_aligned(16, to, from) ? copy(to, from, bytes, 0, stream) : misaligned;
}

cudaError_t read(std::uint32_t* sum, const void* from, std::size_t bytes, cudaStream_t stream) {
  return reread(sum, from, bytes, 1, 0, stream);
}

// It takes the time of one pass: the simulated GPUs have no caches to measure.
cudaError_t reread(std::uint32_t* sum, const void* from, std::size_t bytes, std::size_t passes,
                   unsigned /*multiprocessors*/, cudaStream_t stream) {
  return launch(stream, {sum, sizeof *sum, from, bytes}, [passes](Out out, In in) {
    auto total = load<std::uint32_t>(out, 0);
    for (std::size_t i = 0; i < count_of<std::uint32_t>(in); ++i) {
      total += static_cast<std::uint32_t>(passes) * load<std::uint32_t>(in, i);
    }
    store(out, 0, total);
  });
}

cudaError_t write(void* to, std::size_t bytes, std::uint32_t first, std::uint32_t step,
                  cudaStream_t stream) {
  return launch(stream, {to, bytes}, [=](Out out, In /*in*/) {
    for (std::size_t i = 0; i < count_of<std::uint32_t>(out); ++i) {
      store(out, i, first + (static_cast<std::uint32_t>(i) * step));
    }
  });
}

// Only the first link's address is checked.
cudaError_t chase(std::uint64_t* state, const std::uint64_t* links, std::size_t steps,
                  bool /*bypasses_caches*/, cudaStream_t stream) {
  return launch(stream, {state, 2 * sizeof *state, links, sizeof *links, steps},
                [=](Out out, In in) {
                  auto word = load<std::uint64_t>(out, 0);
                  for (std::size_t step = 0; step < steps; ++step) {
                    word = load<std::uint64_t>({in.data(), (word + 1) * sizeof word}, word);
                  }
                  store(out, 0, word);
                  store(out, 1, load<std::uint64_t>(out, 1) + steps);
                });
}

cudaError_t empty(cudaStream_t stream) {
  return launch(stream, {}, [](Out /*out*/, In /*in*/) {});
}

cudaError_t fill(void* to, std::size_t bytes, const patterns::Recipe& recipe, cudaStream_t stream) {
  return launch(stream, {to, bytes}, [recipe](Out out, In /*in*/) {
    const patterns::Recipe own = recipe;
    for (std::size_t i = 0; i < count_of<patterns::Word>(out); ++i) {
      store(out, i, patterns::word_at(own, i));
    }
  });
}

cudaError_t compare(patterns::Tally* tally, const void* from, std::size_t bytes,
                    const patterns::Recipe& recipe, cudaStream_t stream) {
  using patterns::Word;
  return launch(stream, {tally, sizeof *tally, from, bytes}, [recipe](Out out, In in) {
    auto found = load<patterns::Tally>(out, 0);
    for (std::size_t i = 0; i < count_of<Word>(in); ++i) {
      const std::size_t missing_bytes = std::max((i + 1) * sizeof(Word), in.size()) - in.size();
      const Word wrong =
          (load<Word>(in, i) ^ patterns::word_at(recipe, i)) & (~Word{0} >> (8 * missing_bytes));
      found.wrong_words += wrong != 0 ? 1 : 0;
      found.wrong_low_bits |= static_cast<std::uint32_t>(wrong);
      found.wrong_high_bits |= static_cast<std::uint32_t>(wrong >> 32U);
    }
    ++found.kernels;
    store(out, 0, found);
  });
}

template <class T>
cudaError_t square(SquareShape shape, T* out, const T* in, std::size_t count, cudaStream_t stream) {
  if (!are_aligned(shape == SquareShape::tuned ? 16 : alignof(T), out, in)) {
    return misaligned;
  }
  return launch(stream, {out, count * sizeof(T), in, count * sizeof(T)}, [count](Out to, In from) {
    for (std::size_t i = 0; i < count; ++i) {
      store(to, i, squared(load<T>(from, i)));
    }
  });
}

template cudaError_t square(SquareShape, float*, const float*, std::size_t, cudaStream_t);
template cudaError_t square(SquareShape, double*, const double*, std::size_t, cudaStream_t);
template cudaError_t square(SquareShape, float2*, const float2*, std::size_t, cudaStream_t);

int oldest_architecture() {
  return 75;
}

}  // namespace gpubench::cuda_kernels
