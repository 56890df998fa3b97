#pragma once

#include "output/formats/document.hpp"
#include "report/report.hpp"

namespace gpubench {

// For each card, and for the CPU: its APIs as columns, each figure with its share of the fastest.
// Only where programming models are compared: by the spec of that name, or by using one.
std::vector<Section> apis_side_by_side(const Report& report);

}  // namespace gpubench
