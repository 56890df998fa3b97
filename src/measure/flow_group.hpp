#pragma once

#include <deque>

#include "measure/flow_measurement.hpp"

namespace gpubench {

// Takes the flows of one job through their steps. What a step throws goes into its flow's outcome,
// and that flow takes no further step. Each call returns whether the job can go on.
class FlowGroup {
 public:
  using Step = std::function<void(FlowMeasurement&)>;

  // Flows that are not independent stand or fall together.
  explicit FlowGroup(bool are_independent) : are_independent_(are_independent) {}

  bool in_turn(const Step& step);
  // Each on a thread in its own place, at most `threads` at a time.
  bool side_by_side(const Step& step);
  [[nodiscard]] bool can_go_on() const;

  std::deque<FlowMeasurement> flows;
  unsigned threads = 1;

 private:
  bool are_independent_;
};

}  // namespace gpubench
