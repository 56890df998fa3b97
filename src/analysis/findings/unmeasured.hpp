#pragma once

#include <vector>

#include "model/record.hpp"

// What a finished run was asked for and has no figure of. A card counts once, through whichever API
// it was measured.
namespace gpubench {

// For each device without a figure or a failure: an error if no API has one of its card, and a
// warning if another has, or if it is a CPU.
std::vector<Finding> find_unmeasured_devices(const Record& record);

// An error for each device that skipped a case at every size, for lack of memory or of CPUs.
std::vector<Finding> find_unmeasured_cases(const Record& record);

// One for all that the host's lack of CPU time has left without a figure. It names no device.
std::optional<Finding> find_starved_cases(const Record& record);

}  // namespace gpubench
