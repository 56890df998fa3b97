#pragma once

#include <memory>
#include <string>
#include <vector>

#include "dispatch/load_plan.hpp"
#include "dispatch/runner_client.hpp"
#include "model/record.hpp"
#include "model/soak.hpp"

namespace gpubench {

// Keeps a runner at work for each plan. A GPU or a pair that fails is left out from then on, and
// the others get a new runner. Every call may throw Interrupted, and std::runtime_error for what is
// no fault of the node.
class LoadRunners {
 public:
  LoadRunners(const Record& checked, std::optional<std::uint64_t> bytes,
              const RunnerOptions& runner_options);

  [[nodiscard]] bool has_gpus() const;
  NodeLap run_lap(double seconds);
  // Lets the runners exit. The result has the errors of the last lap's end, and no time.
  NodeLap finish();

 private:
  struct Group {
    LoadPlan plan;
    std::unique_ptr<RunnerClient> runner;
    // What the runner was started for.
    LapJob job;
    std::vector<std::string> ids;
    // After a failure. The next call reads its errors and replaces it, so that what is known can be
    // saved first.
    bool is_spoilt = false;
    bool has_unknown_culprit = false;
    unsigned unexplained_failures = 0;
  };

  bool start(Group& group, NodeLap& lap);
  void take_lap(Group& group, NodeLap& lap);
  static void take_failures(Group& group, const Lap& done, NodeLap& lap);
  static void lose_runner(Group& group, const std::string& why, NodeLap& lap);
  void recover(Group& group, NodeLap& lap);
  void find_culprits(Group& group, NodeLap& lap);
  void read_errors(Group& group, NodeLap& lap);
  void note_reading(const std::string& id, const Facts& reading, NodeLap& lap);

  // With the last totals of their errors.
  std::vector<DeviceInfo> devices_;
  std::optional<std::uint64_t> bytes_;
  const RunnerOptions* runner_options_;
  std::vector<Group> groups_;
};

}  // namespace gpubench
