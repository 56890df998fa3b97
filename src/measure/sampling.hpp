#pragma once

#include <functional>
#include <span>

#include "core/result.hpp"

// When to stop warming up and sampling. This sees plain numbers, and no device or clock.
namespace gpubench {

struct BatchTime {
  // By the case's clock.
  double measured = 0;
  // By the host's: what the batch cost the run.
  double wall = 0;
};

// Runs the operation so many times and waits for it.
using TimeBatch = std::function<BatchTime(std::size_t operations)>;

// Warms up for at least `min_seconds`, and returns how many operations make a batch long enough to
// bury the cost of the wait.
std::size_t warmed_up_batch(const TimeBatch& time_batch, double min_seconds);

// Whether sampling can stop, after these samples have taken so long.
bool are_enough(std::span<const double> samples, double seconds_spent);

Samples take_samples(const TimeBatch& time_batch, std::size_t operations);

}  // namespace gpubench
