#pragma once

#include <string>

#include "model/record.hpp"
#include "pipeline/run_request.hpp"

namespace gpubench {

// The plan's cases, their peak memory and an estimate of the time.
std::string describe_plan(const Record& plan, unsigned rounds, Format format, bool with_colour);

}  // namespace gpubench
