#include "output/numbers.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/json.hpp"
#include "model/result.hpp"

namespace gpubench {

std::string figure_text(double value) {
  const int whole_digits = value > 0 ? static_cast<int>(std::floor(std::log10(value))) + 1 : 4;
  return fmt::format("{:.{}f}", value, std::clamp(4 - whole_digits, 0, 9));
}

std::string range_text(const std::set<double>& values) {
  const std::string least = figure_text(*values.begin());
  const std::string most = figure_text(*values.rbegin());
  return most == least ? least : least + " to " + most;
}

std::string duration_text(double seconds) {
  constexpr auto units = names("s", "ms", "us", "ns");
  std::size_t unit = 0;
  for (; seconds > 0 && seconds < 1 && unit + 1 < units.size(); ++unit) {
    seconds *= 1000;
  }
  return fmt::format("{} {}", figure_text(seconds), units.at(unit));
}

std::string speed_text(std::uint64_t traffic_bytes, double seconds) {
  const auto rate = gb_per_s(traffic_bytes, seconds);
  return rate ? figure_text(*rate) + " GB/s" : duration_text(seconds);
}

std::string change_text(double percent) {
  return std::abs(percent) < 0.05 ? "0.0%" : fmt::format("{:+.1f}%", percent);
}

Json gb_per_s_json(std::uint64_t traffic_bytes, std::optional<double> seconds) {
  return seconds ? Json(gb_per_s(traffic_bytes, *seconds)) : Json(nullptr);
}

}  // namespace gpubench
