#pragma once

#include <optional>
#include <string>

#include "cli/verdict_command.hpp"
#include "report/report_file.hpp"

namespace gpubench {

struct SoakArguments {
  std::string duration = "10m";
  std::optional<std::string> size;
  VerdictArguments verdict{.output = std::string{default_output}};
};

// Returns the exit code.
int soak_command(const SoakArguments& arguments, Console& console);

}  // namespace gpubench
