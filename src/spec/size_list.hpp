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

// One size, or "4KiB..1GiB", which doubles.
Sizes parse_sizes(std::string_view text);

// The values of --size, each of which may be a list with commas.
Sizes parse_size_flags(std::span<const std::string> flags);

void append_sizes(Sizes& sizes, const Sizes& more);

}  // namespace gpubench
