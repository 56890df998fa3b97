#pragma once

#include <string>

#include "cli/run_request.hpp"
#include "core/record.hpp"

namespace gpubench {

// The plan's cases, their peak memory and an estimate of the time.
std::string describe_plan(const Record& plan, unsigned rounds, Format format, bool with_colour);

}  // namespace gpubench
