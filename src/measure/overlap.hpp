#pragma once

#include <vector>

#include "measure/sampling.hpp"

namespace gpubench {

// Work that is to be timed while other work runs. All lanes run through a common window without a
// pause, since one that paused would leave the link to the others, and are checked after it.
class Lane : public Resource {
 public:
  // In one batch.
  [[nodiscard]] virtual std::size_t operations() const = 0;
  [[nodiscard]] virtual CpuUse cpu_use() const = 0;

  // Called before and after a window.
  virtual void poison() = 0;
  virtual void check() = 0;
  // Puts the calling thread where the lane's work belongs.
  virtual void enter() = 0;
  virtual void run_untimed() = 0;
  // Null, and nothing is run, if no more batches can be proven in this window.
  virtual std::optional<BatchTime> time_batch() = 0;

  // Called with no other lane running. Throws WrongData if batches were faster than they can be.
  virtual void hold_against_singles(double wall_per_operation) = 0;
};

struct LaneResult {
  // Only of batches that began and ended while every lane was running.
  Samples samples;
  // Over the whole time of those batches, the gaps between them included.
  double operations_per_second = 0;
  // What ended this lane, and with it the others. Starved is every lane's.
  std::exception_ptr error;

  void throw_any_error() const {
    if (error) {
      std::rethrow_exception(error);
    }
  }
};

// Calls `step` for each lane. Lanes that share nothing may take it at the same time.
using ForLanes = std::function<void(const std::function<void(std::size_t lane)>& step)>;

// Runs all lanes at once, untimed at first, and keeps each running until the last has its samples.
// If starvation has spoilt too many, there is another window.
std::vector<LaneResult> sample_together(std::span<Lane* const> lanes, const ForLanes& for_lanes,
                                        Host& host, double warm_up_seconds, Pace pace = {});

}  // namespace gpubench
