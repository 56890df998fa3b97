#pragma once

#include <functional>

#include "dispatch/runner_client.hpp"
#include "model/record.hpp"

namespace gpubench {

// A case that is about to be measured.
struct Step {
  unsigned round = 0;
  const Result* result = nullptr;
  // Estimates, of the work done before this step and of that which remains, this step included.
  double seconds_done = 0;
  double seconds_to_do = 0;
};

struct RoundsObserver {
  std::function<void(const Step&)> on_step;
  std::function<void(const Result&)> on_result;
};

// Measures the plan's results in place. Each round gives each API a fresh runner, one after the
// other; `fresh_runner` is one that is alive already, or null. Throws Interrupted, leaving the
// record fit to be saved.
void run_rounds(Record& record, unsigned rounds, std::unique_ptr<RunnerClient> fresh_runner,
                const RunnerOptions& runner_options, const RoundsObserver& observer);

}  // namespace gpubench
