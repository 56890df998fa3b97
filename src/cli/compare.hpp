#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shell/console.hpp"

namespace gpubench {

struct CompareArguments {
  std::string baseline;
  std::optional<std::string> fresh;
  std::optional<std::string> tolerance;
  std::vector<std::string> mappings;
  std::string format = "table";
  bool strict = false;
};

// Returns the exit code.
int compare_command(const CompareArguments& arguments, Console& console);

}  // namespace gpubench
