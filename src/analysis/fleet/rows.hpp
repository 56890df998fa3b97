#pragma once

#include <set>

#include "analysis/fleet/member.hpp"

namespace gpubench {

inline constexpr std::size_t fewest_alike = 3;

struct RowFindings {
  // Rows that are slow or failed, or that lack a figure which most others of their model have.
  std::vector<Outlier> outliers;
  std::size_t judged = 0;
  std::set<const DeviceInfo*> judged_devices;
  bool compared_all_pairs = false;
  // How many figures have too few others to be compared with, by back end and model.
  std::map<std::string, std::size_t> unjudged;
};

RowFindings judge_rows(std::span<const FleetMember> members);

}  // namespace gpubench
