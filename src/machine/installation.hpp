#pragma once

#include <filesystem>

namespace gpubench {

// Where the other parts of gpubench lie, found from the running executable.
struct Installation {
  std::filesystem::path runners;
  std::filesystem::path specs;
};

// GPUBENCH_RUNNER_DIR, if set, replaces the folder of runners.
Installation find_installation();

}  // namespace gpubench
