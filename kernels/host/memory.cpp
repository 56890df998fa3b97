#include "kernels/host/memory.hpp"

#include <array>
#include <cstring>
#include <numeric>

namespace gpubench::host_kernels {
namespace {

// A cache line of independent lanes, which the compiler turns into vector instructions.
using Line = std::array<std::uint32_t, 16>;

}  // namespace

std::uint32_t sum_words(std::span<const std::byte> bytes) {
  Line sums{};
  const auto add = [&](std::size_t at, std::size_t count) {
    Line line{};
    std::memcpy(line.data(), &bytes[at], count);
    for (std::size_t lane = 0; lane < line.size(); ++lane) {
      sums[lane] += line[lane];
    }
  };
  std::size_t at = 0;
  for (; at + sizeof(Line) <= bytes.size(); at += sizeof(Line)) {
    add(at, sizeof(Line));
  }
  if (at < bytes.size()) {
    add(at, bytes.size() - at);
  }
  return std::accumulate(sums.begin(), sums.end(), std::uint32_t{0});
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
