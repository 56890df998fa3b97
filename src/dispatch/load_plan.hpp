#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/record.hpp"

namespace gpubench {

// The GPUs of one back end that a soak loads, by their ids.
struct LoadPlan {
  std::string backend;
  std::vector<std::string> devices;
  std::set<std::pair<std::string, std::string>> pairs;
  bool are_pairs_on_nvlink = true;

  // With its pairs.
  void leave_out(const std::string& id);
};

// From the check that opens a soak: the GPUs whose own cases worked, and those of their pairs that
// copy directly. Copies through the host would only load its link once more.
std::vector<LoadPlan> plan_loads(const Record& checked);

}  // namespace gpubench
