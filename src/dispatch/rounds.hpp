#pragma once

#include <functional>

#include "dispatch/runner_client.hpp"
#include "model/run_log.hpp"

namespace gpubench {

// A job that is about to be measured.
struct Step {
  unsigned round = 0;
  unsigned rounds = 0;
  // That of its first flow.
  const PlannedRow* row = nullptr;
  // Estimates, of the work done before this step and of that which remains, this step included.
  double seconds_done = 0;
  double seconds_to_do = 0;
};

struct RoundsObserver {
  std::function<void(const Step&)> on_step;
  // With the row as it stands after an outcome.
  std::function<void(const Result&)> on_result;
};

// Runs those jobs of the log's last plan, and logs their outcomes. Each round gives each API a
// fresh runner, one after the other; `fresh_runner` is one that is alive already, or null. Throws
// Interrupted.
void run_rounds(std::span<const PlannedJob> jobs, RunLog& log,
                std::unique_ptr<RunnerClient> fresh_runner, const RunnerOptions& runner_options,
                const RoundsObserver& observer);

}  // namespace gpubench
