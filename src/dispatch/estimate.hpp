#pragma once

#include "model/plan.hpp"

namespace gpubench {

// A guess at the time that one round of the plan's job takes on ordinary hardware. It feeds the dry
// run and the progress line, and never a report.
double estimated_seconds(const Plan& plan, const PlannedJob& planned);

// The same for all rounds of all jobs, with the start of the runners.
double estimated_seconds(const Plan& plan);

// "40 s", "12 min"
std::string estimate_text(double seconds);

}  // namespace gpubench
