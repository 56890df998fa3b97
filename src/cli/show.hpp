#pragma once

#include <string>
#include <vector>

#include "shell/console.hpp"

namespace gpubench {

struct ShowArguments {
  std::vector<std::string> reports;
  std::vector<std::string> devices;
  bool side_by_side = false;
  bool anonymous = false;
  std::string format = "table";
};

// Returns the exit code.
int show_command(const ShowArguments& arguments, Console& console);

}  // namespace gpubench
