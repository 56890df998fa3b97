#pragma once

#include <vector>

#include "core/record.hpp"
#include "output/document.hpp"

namespace gpubench {

// For each case between devices that has a figure: sources down, destinations across.
std::vector<Section> peer_matrices(const Record& record);

}  // namespace gpubench
