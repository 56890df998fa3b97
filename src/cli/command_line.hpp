#pragma once

#include <string>
#include <vector>

#include "cli/console.hpp"
#include "cli/run_request.hpp"

namespace gpubench {

// Runs the command that the arguments (without the program's name) ask for, and returns its exit
// code. Throws InputError if they make no sense.
int execute(std::vector<std::string> arguments, Console& console);

struct Program {
  const char* name;
  const char* description;
  const char* examples;
};

// For another program that takes the arguments of `run`. Null if they only asked for the help or
// the version, which is then printed. Throws InputError.
std::optional<RunArguments> parse_run_arguments(std::vector<std::string> arguments,
                                                const Program& program, Console& console);

}  // namespace gpubench
