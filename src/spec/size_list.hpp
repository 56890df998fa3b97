#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Each throws InputError, also for a range longer than the limit on cases, before making it.
namespace gpubench {

using Sizes = std::vector<std::uint64_t>;

Sizes sizes_by_factor(std::uint64_t from, std::uint64_t to, double times);
Sizes sizes_by_step(std::uint64_t from, std::uint64_t to, std::uint64_t step);

// One size of at least `least`, or "4KiB..1GiB", which doubles.
Sizes parse_sizes(std::string_view text, std::uint64_t least = 1);

// The values of --size, each of which may be a list with commas.
Sizes parse_size_flags(std::span<const std::string> flags, std::uint64_t least = 1);

// As the values of an axis.
std::vector<std::string> spelled(const Sizes& sizes);

void append_sizes(Sizes& sizes, const Sizes& more);

}  // namespace gpubench
