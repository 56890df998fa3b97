#pragma once

#include "analysis/compare/change.hpp"
#include "analysis/compare/differences.hpp"

namespace gpubench {

struct CompareOptions {
  GateOptions gate;
  // Whether an inconclusive case fails.
  bool is_strict = false;
  // Whether devices that no mapping names are left out.
  bool is_mapped = false;
  // Whether `check` alone may judge a model that a folder has no report of.
  bool may_lack_baseline = false;
};

inline constexpr std::string_view side_by_side_hint =
    "to see how other models compare, use gpubench show --side-by-side";

// What one report says of a case.
struct RunTime {
  const Report* report = nullptr;
  double seconds = 0;
};

struct ComparedCase {
  // The new report's devices; the baseline's if they have vanished.
  const DeviceInfo* device = nullptr;
  const DeviceInfo* peer = nullptr;
  bool has_vanished = false;
  // Null if only the new report has the case.
  std::optional<std::string> baseline_device;
  std::string case_name;
  std::uint64_t traffic_bytes = 0;
  std::optional<double> baseline_seconds;
  std::vector<RunTime> baseline_runs;
  // Null if the new report has no figure, and then the reason says why.
  std::optional<Change> change;
  std::string reason;
  bool fails = false;

  [[nodiscard]] ChangeVerdict verdict() const {
    return change ? change->verdict : ChangeVerdict::missing;
  }
  [[nodiscard]] std::optional<std::string> peer_id() const {
    return peer != nullptr ? std::optional{peer->id()} : std::nullopt;
  }
};

// It points into the reports.
struct Comparison {
  // The latest, if there are several.
  const Report* fresh = nullptr;
  std::size_t fresh_count = 1;
  // Of the new reports, beside the latest's.
  std::set<std::string> other_hosts;
  Baseline baseline;
  OwnVerdict own;
  std::vector<Difference> differences;
  std::vector<ComparedCase> cases;
  // What else fails the gate, such as a vanished GPU.
  std::vector<std::string> faults;
  // The baseline's GPUs that the new report lacks.
  std::vector<const DeviceInfo*> vanished;
  // Why the baseline cannot vouch for the new report, with the remedy. That is bad input, unless
  // the machine falls short anyway.
  std::optional<std::string> refusal;
  std::vector<std::string> notes;

  [[nodiscard]] bool falls_short() const {
    return !own.faults.empty() || !faults.empty() ||
           std::ranges::any_of(cases, &ComparedCase::fails);
  }
  [[nodiscard]] bool passes() const { return !falls_short() && !refusal; }
};

Comparison compare_reports(Baseline baseline, const Report& fresh, const CompareOptions& options);

}  // namespace gpubench
