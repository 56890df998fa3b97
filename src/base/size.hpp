#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpubench {

inline constexpr std::uint64_t kib = 1024;
inline constexpr std::uint64_t mib = 1024 * kib;
inline constexpr std::uint64_t gib = 1024 * mib;

// Far above any memory, and low enough that sums of sizes stay exact in a JSON number.
inline constexpr std::uint64_t largest_size = gib * mib;

// Reads "256MiB", "1.5 GB", "4k" or "1e6". Throws InputError unless it is from `least` to
// largest_size.
std::uint64_t parse_size(std::string_view text, std::uint64_t least);
inline std::uint64_t parse_buffer_size(std::string_view text) {
  return parse_size(text, 1);
}

constexpr std::uint64_t round_up(std::uint64_t bytes, std::uint64_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

// Exact, in the largest binary unit that divides it: "256MiB", "1000B".
std::string exact_size(std::uint64_t bytes);

// Rounded for people: "79.2 GiB".
std::string rounded_size(std::uint64_t bytes);

}  // namespace gpubench
