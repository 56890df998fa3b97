#include "machine/cgroups.hpp"

#include "base/names.hpp"
#include "base/text.hpp"

namespace gpubench {

// A container may mount its own group as the root, so folders on the path need not exist.
std::vector<std::filesystem::path> cgroup_folders(const SystemFiles& files,
                                                  std::string_view controller) {
  std::vector<std::filesystem::path> folders;
  for (const std::string& line : split(files.read("/proc/self/cgroup").value_or(""), '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 3 || !contains(split(fields[1], ','), controller)) {
      continue;
    }
    const std::filesystem::path group = line.substr(fields[0].size() + fields[1].size() + 2);
    folders.push_back(std::filesystem::path{"/sys/fs/cgroup"} / controller);
    for (const auto& part : group.relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

}  // namespace gpubench
