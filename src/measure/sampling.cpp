#include "measure/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/statistics.hpp"

namespace gpubench {
namespace {

// A first estimate includes the wait, or may be a fluke, so batches grow towards their size.
constexpr double fastest_growth = 16;

constexpr double steady_within = 0.005;

// Half the width of the median's 95% interval is about 1.58 interquartile ranges over the root of
// the count, as in a notched box plot.
bool median_is_settled(std::span<const double> samples) {
  const double spread = quantile(samples, 0.75) - quantile(samples, 0.25);
  const double half_width = 1.58 * spread / std::sqrt(static_cast<double>(samples.size()));
  return half_width <= steady_within * median(samples);
}

// How many operations the next batch gets, after so many took so long.
std::size_t grown(std::size_t operations, double wall, Pace pace) {
  const double growth = std::clamp(1.1 * pace.batch_seconds / wall, 1.0, fastest_growth);
  return std::min(pace.most_operations,
                  static_cast<std::size_t>(std::ceil(static_cast<double>(operations) * growth)));
}

}  // namespace

std::size_t warmed_up_batch(const TimeBatch& time_batch, double min_seconds, Pace pace) {
  std::size_t operations = 1;
  for (double spent = 0;;) {
    const double wall = time_batch(operations).wall;
    spent += wall;
    if (wall < pace.batch_seconds && grown(operations, wall, pace) > operations) {
      operations = grown(operations, wall, pace);
    } else if (spent >= min_seconds) {
      return operations;
    }
  }
}

bool are_enough(std::span<const double> samples, double seconds_spent, Pace pace) {
  return samples.size() >= fewest_samples &&
         (seconds_spent >= pace.budget_seconds() || median_is_settled(samples));
}

bool is_starved_for_good(std::size_t batches, double seconds_lost) {
  constexpr std::size_t most_batches = 40;
  constexpr double most_seconds = 3;
  return batches >= most_batches || (batches >= fewest_samples && seconds_lost >= most_seconds);
}

Samples take_samples(const TimeBatch& time_batch, std::size_t operations, Pace pace) {
  Samples samples;
  double spent = 0;
  std::size_t starved_batches = 0;
  double lost = 0;
  while (!are_enough(samples, spent, pace)) {
    const BatchTime time = time_batch(operations);
    if (time.starvation) {
      lost += time.wall;
      if (!is_starved_for_good(++starved_batches, lost)) {
        continue;
      }
      if (samples.size() < fewest_samples) {
        throw Starved(*time.starvation);
      }
      break;
    }
    // A stall in the warm-up has made batches look longer than they are: start again.
    if (time.wall < pace.batch_seconds / 2 && grown(operations, time.wall, pace) > operations) {
      operations = grown(operations, time.wall, pace);
      samples.clear();
      spent = 0;
      continue;
    }
    if (!std::isfinite(time.measured) || time.measured <= 0) {
      throw std::runtime_error("the clock gave no time for a batch; try the other --clock");
    }
    samples.push_back(time.measured / static_cast<double>(operations));
    // Also for a batch that could not be made so long, or there would be thousands.
    spent += std::max(time.wall, pace.batch_seconds);
  }
  return samples;
}

}  // namespace gpubench
