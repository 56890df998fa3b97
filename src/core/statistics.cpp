#include "core/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace gpubench {

double quantile(std::span<const double> values, double fraction) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const double position = fraction * static_cast<double>(sorted.size() - 1);
  const double below = std::floor(position);
  return std::lerp(sorted.at(static_cast<std::size_t>(below)),
                   sorted.at(static_cast<std::size_t>(std::ceil(position))), position - below);
}

double median(std::span<const double> values) {
  return quantile(values, 0.5);
}

std::optional<double> relative_deviation(std::span<const double> values) {
  if (values.size() < 2) {
    return std::nullopt;
  }
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) {
    squares += (value - mean) * (value - mean);
  }
  return std::sqrt(squares / (count - 1)) / mean;
}

}  // namespace gpubench
