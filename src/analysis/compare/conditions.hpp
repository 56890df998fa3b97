#pragma once

#include "report/report.hpp"

namespace gpubench {

// What a run that repeats a report has otherwise than that report had; null if nothing. The run has
// been planned, and has measured nothing yet.
std::optional<Finding> find_other_conditions(const Report& repeated, const Report& planned);

}  // namespace gpubench
