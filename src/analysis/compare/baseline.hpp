#pragma once

#include <span>
#include <vector>

#include "analysis/compare/matching.hpp"
#include "analysis/gate.hpp"

namespace gpubench {

// One report of a baseline, laid beside the new one.
struct BaselineReport {
  const Report* report = nullptr;
  std::map<std::string, const DeviceInfo*> counterparts;
  // Whether it decides which devices and cases the new report must have. Every report's figures
  // count, either way.
  bool is_template = true;
};

// A report of a folder that does not count, in every case or in some.
struct LeftOut {
  const Report* report = nullptr;
  std::string reason;
};

// What the new report is held against. It points into the reports.
struct Baseline {
  std::vector<BaselineReport> reports;
  std::vector<LeftOut> left_out;
  // For each of the new report's models that has no report, why not.
  std::vector<std::string> gaps;
  // Of the machine's own reports in a folder, left out or not, one with GPUs that it now lacks.
  const Report* with_more_gpus = nullptr;
  std::vector<std::string> notes;
};

// Whether one is a copy of the other.
bool is_same_run(const Report& one, const Report& other);

// Both throw InputError if a mapping names a device that is not there.
Baseline single_baseline(const Report& baseline, const Report& fresh,
                         std::span<const Mapping> mappings, const GateOptions& options = {});
Baseline pooled_baseline(std::span<const Report> folder, const Report& fresh,
                         std::span<const Mapping> mappings, const GateOptions& options = {});

}  // namespace gpubench
