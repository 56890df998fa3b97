#pragma once

#include <vector>

#include "machine/system_files.hpp"

namespace gpubench {

// The folders of the process's control group and of all above it, whose limits hold for it too.
// `controller` names a hierarchy of version 1; an empty one is that of version 2.
std::vector<std::filesystem::path> cgroup_folders(const SystemFiles& files,
                                                  std::string_view controller);

}  // namespace gpubench
