#pragma once

#include <string>

#include "model/plan.hpp"
#include "pipeline/run_request.hpp"

namespace gpubench {

// The plan's cases, their peak memory and an estimate of the time.
std::string describe_plan(const Plan& plan, Format format, bool with_colour);

}  // namespace gpubench
