#include "machine/installation.hpp"

#include "machine/system_files.hpp"

namespace gpubench {

Installation find_installation() {
  const auto prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  return {.runners =
              environment_variable("GPUBENCH_RUNNER_DIR").value_or(prefix / "libexec" / "gpubench"),
          .specs = prefix / "share" / "gpubench" / "configs"};
}

}  // namespace gpubench
