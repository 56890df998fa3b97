#include "core/result.hpp"

#include "core/statistics.hpp"

namespace gpubench {

std::optional<Figures> figures_of(const Result& result) {
  if (result.status != Status::ok) {
    return std::nullopt;
  }
  std::vector<double> medians;
  medians.reserve(result.rounds.size());
  for (const Samples& round : result.rounds) {
    medians.push_back(median(round));
  }
  const double seconds = median(medians);
  const auto deviation = relative_deviation(medians);
  return Figures{.seconds = seconds,
                 .gb_per_s = static_cast<double>(traffic_bytes(result.work)) / seconds / 1e9,
                 .noise_percent = deviation ? std::optional{*deviation * 100} : std::nullopt};
}

}  // namespace gpubench
