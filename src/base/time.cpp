#include "base/time.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"

namespace gpubench {
namespace {

struct TimeUnit {
  std::string_view name;
  double seconds = 0;
};

constexpr auto time_units = std::to_array<TimeUnit>({{"days", seconds_per_day},
                                                     {"hours", 3600},
                                                     {"hrs", 3600},
                                                     {"minutes", 60},
                                                     {"mins", 60},
                                                     {"seconds", 1},
                                                     {"secs", 1}});

}  // namespace

std::optional<std::time_t> parse_time(std::string text) {
  if (const auto point = text.find('.'); point != std::string::npos) {
    text.erase(point, text.find_first_not_of("0123456789", point + 1) - point);
  }
  std::ranges::replace(text, 'T', ' ');
  for (const char* layout :
       {"%Y-%m-%d %H:%M:%S %z", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    std::tm time{};
    if (const char* rest = strptime(text.c_str(), layout, &time);
        rest != nullptr && *rest == '\0') {
      const auto zone_seconds = time.tm_gmtoff;
      return timegm(&time) - zone_seconds;
    }
  }
  return std::nullopt;
}

std::string time_text(std::time_t time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(time));
}

std::optional<double> parse_span(std::string_view text) {
  if (const auto seconds = parse_number(trim(text))) {
    return seconds;
  }
  const std::string lower = normalized(text);
  std::optional<double> total;
  for (std::string_view rest = lower; !rest.empty();) {
    constexpr std::string_view digits = "0123456789.";
    const std::size_t unit_start = std::min(rest.find_first_not_of(digits), rest.size());
    const std::size_t end = std::min(rest.find_first_of(digits, unit_start), rest.size());
    const auto number = parse_number(rest.substr(0, unit_start));
    const std::string_view name = trim(rest.substr(unit_start, end - unit_start));
    const auto* const unit = std::ranges::find_if(
        time_units, [&](const TimeUnit& each) { return each.name.starts_with(name); });
    if (!number || name.empty() || unit == time_units.end()) {
      return std::nullopt;
    }
    total = total.value_or(0) + (*number * unit->seconds);
    rest.remove_prefix(end);
  }
  return total;
}

std::string span_text(double seconds) {
  if (seconds < 10) {
    return fmt::format("{:g}s", std::round(seconds * 10) / 10);
  }
  std::string text;
  // Rounded down, as a clock is, but for what a sum of fractions has lost.
  auto left = static_cast<std::time_t>(seconds + 1e-3);
  for (const auto& [size, letter] : {std::pair{3600, 'h'}, {60, 'm'}, {1, 's'}}) {
    if (left >= size || (left > 0 && !text.empty())) {
      text += fmt::format("{}{}", left / size, letter);
    }
    left %= size;
  }
  return text;
}

}  // namespace gpubench
