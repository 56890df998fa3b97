#pragma once

#include <optional>
#include <span>

// `values` must not be empty.
namespace gpubench {

// Interpolates between the two nearest values.
double quantile(std::span<const double> values, double fraction);
double median(std::span<const double> values);
// Of two middle values, the lower.
double low_median(std::span<const double> values);

// How far values usually lie from `centre`: the median of their distances, scaled to equal the
// standard deviation of a normal distribution. Up to half of them may be wild.
double robust_deviation(std::span<const double> values, double centre);

double mean(std::span<const double> values);
// The sample variance, of at least two values.
double variance(std::span<const double> values);

// The sample standard deviation over the mean; null for fewer than two values.
std::optional<double> relative_deviation(std::span<const double> values);

}  // namespace gpubench
