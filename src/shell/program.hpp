#pragma once

#include <functional>

#include "shell/console.hpp"

// What the main() of each front end does.
namespace gpubench {

// For the whole process, before anything else.
void prepare_process();

// Returns what `command` returns; or tells its error, and returns the exit code for that.
int run_reporting_errors(Console& console, const std::function<int()>& command);

}  // namespace gpubench
