#pragma once

#include "cli/console.hpp"
#include "cli/run_request.hpp"

namespace gpubench {

// Returns the exit code.
int run_command(const RunArguments& arguments, Console& console);

}  // namespace gpubench
