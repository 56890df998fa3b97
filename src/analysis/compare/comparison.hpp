#pragma once

#include "analysis/compare/change.hpp"
#include "analysis/compare/differences.hpp"

namespace gpubench {

struct CompareOptions {
  std::optional<double> tolerance_percent;
  // Whether an inconclusive case fails.
  bool is_strict = false;
  // Whether devices that no mapping names are left out.
  bool is_mapped = false;
};

struct ComparedCase {
  // The new report's device; the baseline's if it has vanished.
  const DeviceInfo* device = nullptr;
  bool has_vanished = false;
  std::optional<std::string> peer;
  // Null if only the new report has the case.
  std::optional<std::string> baseline_device;
  std::string case_name;
  std::uint64_t traffic_bytes = 0;
  std::optional<double> baseline_seconds;
  // Null if the new report has no figure, and then the reason says why.
  std::optional<Change> change;
  std::string reason;
  bool fails = false;

  [[nodiscard]] ChangeVerdict verdict() const {
    return change ? change->verdict : ChangeVerdict::missing;
  }
};

// It points into the reports.
struct Comparison {
  const Report* fresh = nullptr;
  std::vector<const Report*> baseline;
  std::vector<Difference> differences;
  std::vector<ComparedCase> cases;
  // What fails the gate apart from any case: a vanished GPU, an error or an unfinished run.
  std::vector<std::string> faults;
  std::vector<std::string> notes;

  [[nodiscard]] bool passes() const {
    return faults.empty() && std::ranges::none_of(cases, &ComparedCase::fails);
  }
};

// Throws InputError if the reports have nothing to compare.
Comparison compare_reports(std::span<const BaselineReport> baseline, const Report& fresh,
                           const CompareOptions& options);

}  // namespace gpubench
