#pragma once

#include <vector>

#include "measure/sampling.hpp"

namespace gpubench {

// Work that is to be timed while other work runs.
struct Lane {
  // Called first, on the lane's own thread.
  std::function<void()> enter;
  TimeBatch time_batch;
  std::size_t operations = 1;
};

struct LaneResult {
  // Only of batches that began and ended while every lane was running.
  Samples samples;
  // Over the whole time of those batches, the gaps between them included.
  double operations_per_second = 0;
  // What ended this lane, and with it the others.
  std::exception_ptr error;
};

// Runs all lanes at once, untimed at first, and keeps each running until the last has its samples.
std::vector<LaneResult> sample_together(std::span<const Lane> lanes, double warm_up_seconds,
                                        Pace pace = {});

}  // namespace gpubench
