#pragma once

#include <optional>
#include <string>

#include "cli/verdict_command.hpp"
#include "shell/console.hpp"

namespace gpubench {

struct CheckArguments {
  std::optional<std::string> report;
  std::string deadline = "30";
  bool anonymous = false;
  VerdictArguments verdict;
};

// Returns the exit code.
int check_command(const CheckArguments& arguments, Console& console);

// Tells the error of a command line that asks for Nagios's format, to which exit 2 would mean a
// broken node, and returns the exit code.
int refuse_for_nagios(const std::string& message, Console& console);

}  // namespace gpubench
