#pragma once

#include "analysis/check/judgement.hpp"
#include "base/signal_watch.hpp"
#include "shell/console.hpp"
#include "shell/deadline.hpp"
#include "spec/spec.hpp"

namespace gpubench {

struct CheckRun {
  // That of its spec.
  std::string name = "check";
  // As typed; none for every GPU.
  std::vector<std::string> devices;
  Labels labels;
  std::optional<std::filesystem::path> output;
  bool is_verbose = false;
  CheckOptions options;
  Deadline deadline;
  // The flag that sets it; null if there is none.
  const char* deadline_flag = "--deadline";
};

// Gets the report that is to be judged if the deadline passes before the next call.
using OnStanding = std::function<void(const Report&)>;

// Measures this node for `check`: one round, and a second of whatever would fail it. Throws
// InputError; whatever else goes wrong is a finding of the report.
Report measure_for_check(const CheckRun& request, SignalWatch& signals, Console& console,
                         const OnStanding& on_standing);

// That of a check which has measured nothing, through no fault of the node.
Report unjudged_report(const std::string& why);

}  // namespace gpubench
