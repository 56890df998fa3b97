#pragma once

#include <vector>

#include "report/summary.hpp"

namespace gpubench {

// For each case between devices that has a figure: sources down, destinations across.
std::vector<Section> peer_matrices(const Record& record);

}  // namespace gpubench
