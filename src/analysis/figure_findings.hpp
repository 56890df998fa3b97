#pragma once

#include <vector>

#include "core/record.hpp"

namespace gpubench {

// From the device's results. Each finding gives its worst case, and counts the others.
std::vector<Finding> diagnose_figures(const DeviceInfo& device, const Record& record);

}  // namespace gpubench
