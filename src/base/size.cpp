#include "base/size.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"

namespace gpubench {
namespace {

constexpr std::array<std::string_view, 6> binary_units{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};

std::optional<double> bytes_per_unit(std::string_view unit) {
  if (unit.empty() || unit == "b" || unit == "byte" || unit == "bytes") {
    return 1;
  }
  const auto prefix = std::string_view{"kmgtp"}.find(unit.front());
  const std::string_view rest = unit.substr(1);
  if (prefix == std::string_view::npos ||
      !(rest.empty() || rest == "i" || rest == "ib" || rest == "b")) {
    return std::nullopt;
  }
  return std::pow(rest == "b" ? 1000.0 : 1024.0, static_cast<double>(prefix + 1));
}

[[noreturn]] void refuse(std::string_view text, std::string_view why) {
  throw InputError(fmt::format("bad size {}: {}", in_quotes(text), why));
}

}  // namespace

std::uint64_t parse_size(std::string_view text, std::uint64_t least) {
  const std::string size = normalized(text);
  if (size.find(',') != std::string::npos) {
    refuse(text, "a comma could mark thousands or decimals; write it like 1500MB or 1.5GB");
  }
  const auto unit_start = std::min(size.find_first_not_of("0123456789.e+-"), size.size());
  const auto number = parse_number(std::string_view{size}.substr(0, unit_start));
  const auto unit = bytes_per_unit(trim(std::string_view{size}.substr(unit_start)));
  if (!number || !unit) {
    refuse(text, "write a number and a unit (B, KB, MB, GB, TB, KiB, MiB, GiB, TiB), like 256MiB");
  }
  // A double holds every size up to the limit exactly; the tolerance is for fractions like 1.1MB.
  const double bytes = *number * *unit;
  const double whole = std::round(bytes);
  if (bytes > static_cast<double>(largest_size)) {
    refuse(text, fmt::format("the limit is {}", exact_size(largest_size)));
  }
  if (whole < static_cast<double>(least)) {
    refuse(text, fmt::format("it must be at least {}", exact_size(least)));
  }
  if (std::abs(bytes - whole) > whole * 4e-16) {
    refuse(text, fmt::format("it is not a whole number of bytes; the nearest is {:.0f}B", whole));
  }
  return static_cast<std::uint64_t>(whole);
}

std::string exact_size(std::uint64_t bytes) {
  std::size_t unit = 0;
  for (; bytes != 0 && bytes % kib == 0 && unit + 1 < binary_units.size(); ++unit) {
    bytes /= kib;
  }
  return fmt::format("{}{}", bytes, binary_units.at(unit));
}

std::string rounded_size(std::uint64_t bytes) {
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= kib && unit + 1 < binary_units.size(); ++unit) {
    amount /= kib;
  }
  return fmt::format("{:.4g} {}", amount, binary_units.at(unit));
}

}  // namespace gpubench
