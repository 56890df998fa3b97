#pragma once

#include <optional>
#include <span>

namespace gpubench {

// Interpolates between the two nearest values. `values` must not be empty.
double quantile(std::span<const double> values, double fraction);
double median(std::span<const double> values);

// The sample standard deviation over the mean; null for fewer than two values.
std::optional<double> relative_deviation(std::span<const double> values);

}  // namespace gpubench
