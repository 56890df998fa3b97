#pragma once

#include "pipeline/run_request.hpp"
#include "shell/console.hpp"

namespace gpubench {

// Returns the exit code.
int run_command(const RunArguments& arguments, Console& console);

}  // namespace gpubench
