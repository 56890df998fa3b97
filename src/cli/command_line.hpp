#pragma once

#include <string>
#include <vector>

#include "shell/console.hpp"

namespace gpubench {

// Runs the command that the arguments (without the program's name) ask for, and returns its exit
// code. Throws InputError if they make no sense.
int execute(std::vector<std::string> arguments, Console& console);

}  // namespace gpubench
