#include "kernels/host/memory.hpp"

#include <cstring>

namespace gpubench::host_kernels {
namespace {

using NarrowLanes [[gnu::vector_size(16)]] = std::uint32_t;
using WideLanes [[gnu::vector_size(32)]] = std::uint32_t;

// Four sums that do not wait for each other keep up with the first-level cache.
template <class Lanes>
[[gnu::always_inline]] inline std::uint32_t sum_in(std::span<const std::byte> bytes) {
  Lanes first{};
  Lanes second{};
  Lanes third{};
  Lanes fourth{};
  std::size_t at = 0;
  const auto add_next = [&](Lanes& sums) __attribute__((always_inline)) {
    Lanes words{};
    std::memcpy(&words, &bytes[at], sizeof words);
    sums += words;
    at += sizeof words;
  };
  while (at + (4 * sizeof(Lanes)) <= bytes.size()) {
    add_next(first);
    add_next(second);
    add_next(third);
    add_next(fourth);
  }
  first += second + third + fourth;
  std::uint32_t sum = 0;
  for (std::size_t lane = 0; lane < sizeof(Lanes) / sizeof sum; ++lane) {
    sum += first[lane];
  }
  for (; at < bytes.size(); ++at) {
    sum += std::to_integer<std::uint32_t>(bytes[at]) << (8 * (at % sizeof sum));
  }
  return sum;
}

#ifdef __x86_64__
[[gnu::target("avx2")]] std::uint32_t sum_with_avx2(std::span<const std::byte> bytes) {
  return sum_in<WideLanes>(bytes);
}
#endif

}  // namespace

std::uint32_t sum_words(std::span<const std::byte> bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    return sum_with_avx2(bytes);
  }
#endif
  return sum_in<NarrowLanes>(bytes);
}

void write_ramp(std::span<std::byte> bytes, std::uint32_t first, std::uint32_t step) {
  std::uint32_t word = first;
  std::size_t at = 0;
  for (; at + sizeof word <= bytes.size(); at += sizeof word, word += step) {
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  for (; at < bytes.size(); ++at, word >>= 8U) {
    bytes[at] = static_cast<std::byte>(word);
  }
}

std::uint64_t follow_links(std::span<const std::uint64_t> links, std::uint64_t word,
                           std::size_t steps) {
  for (std::size_t step = 0; step < steps; ++step) {
    word = links[word];
  }
  return word;
}

}  // namespace gpubench::host_kernels
