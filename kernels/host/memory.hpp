#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// One thread's share of the kernels that device/kernel.hpp describes.
namespace gpubench::host_kernels {

std::uint32_t sum_words(std::span<const std::byte> bytes);

void write_ramp(std::span<std::byte> bytes, std::uint32_t first, std::uint32_t step);

// Returns the word at which the walk ends.
std::uint64_t follow_links(std::span<const std::uint64_t> links, std::uint64_t word,
                           std::size_t steps);

}  // namespace gpubench::host_kernels
