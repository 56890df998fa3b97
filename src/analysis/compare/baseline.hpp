#pragma once

#include <span>
#include <vector>

#include "analysis/compare/matching.hpp"
#include "report/report.hpp"

namespace gpubench {

// One report of a baseline, laid beside the new one.
struct BaselineReport {
  const Report* report = nullptr;
  std::map<std::string, const DeviceInfo*> counterparts;
  // Whether it decides which devices and cases the new report must have. Every report's figures
  // count, either way.
  bool is_template = true;
};

// Both throw InputError if nothing can be compared.
BaselineReport single_baseline(const Report& baseline, const Report& fresh,
                               std::span<const Mapping> mappings);
std::vector<BaselineReport> pooled_baseline(std::span<const Report> folder, const Report& fresh,
                                            std::span<const Mapping> mappings);

}  // namespace gpubench
