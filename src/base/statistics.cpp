#include "base/statistics.hpp"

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

double low_median(std::span<const double> values) {
  std::vector<double> copy(values.begin(), values.end());
  const auto middle = copy.begin() + ((std::ssize(copy) - 1) / 2);
  std::ranges::nth_element(copy, middle);
  return *middle;
}

double robust_deviation(std::span<const double> values, double centre) {
  constexpr double deviation_per_median_distance = 1.4826;
  std::vector<double> distances;
  distances.reserve(values.size());
  for (const double value : values) {
    distances.push_back(std::abs(value - centre));
  }
  return deviation_per_median_distance * low_median(distances);
}

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance(std::span<const double> values) {
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) {
    squares += (value - centre) * (value - centre);
  }
  return squares / static_cast<double>(values.size() - 1);
}

std::optional<double> relative_deviation(std::span<const double> values) {
  if (values.size() < 2) {
    return std::nullopt;
  }
  return std::sqrt(variance(values)) / mean(values);
}

}  // namespace gpubench
