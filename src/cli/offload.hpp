#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shell/console.hpp"

namespace gpubench {

struct OffloadArguments {
  std::string report;
  std::string upload;
  std::string download;
  std::string traffic;
  std::optional<std::string> repeat;
  std::optional<std::string> cpu_seconds;
  std::optional<std::string> gpu_seconds;
  std::vector<std::string> devices;
  std::string format = "table";
};

// Returns the exit code.
int offload_command(const OffloadArguments& arguments, Console& console);

}  // namespace gpubench
