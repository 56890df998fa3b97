#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "dispatch/runner_client.hpp"
#include "model/record.hpp"
#include "model/soak.hpp"

namespace gpubench {

// The GPUs of one back end that a soak loads, by their ids.
struct LoadPlan {
  std::string backend;
  std::vector<std::string> devices;
  std::set<std::pair<std::string, std::string>> pairs;
};

// From the check that opens a soak: the GPUs whose own cases worked, and those of their pairs that
// copy directly. Copies through the host would only load its link once more.
std::vector<LoadPlan> plan_loads(const Record& checked);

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
    LapJob job;
    unsigned unexplained_failures = 0;
  };

  bool start(Group& group, NodeLap& lap);
  void take_lap(Group& group, NodeLap& lap);
  void take_failures(Group& group, const Lap& done, NodeLap& lap);
  void find_culprits(Group& group, const std::string& what_happened, NodeLap& lap);
  static void read_errors(Group& group, NodeLap& lap);

  std::vector<DeviceInfo> devices_;
  std::optional<std::uint64_t> bytes_;
  const RunnerOptions* runner_options_;
  std::vector<Group> groups_;
};

}  // namespace gpubench
