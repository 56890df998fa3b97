#include "support/scratch_folder.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/descriptor.hpp"

namespace gpubench::test {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder() {
  std::string name = fs::temp_directory_path() / "gpubench-test-XXXXXX";
  checked(mkdtemp(name.data()) == nullptr ? -1 : 0, "making a scratch folder");
  root_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

fs::path ScratchFolder::path(const fs::path& below) const {
  return root_ / below.relative_path();
}

void ScratchFolder::write(const fs::path& file, std::string_view text) const {
  fs::create_directories(path(file).parent_path());
  std::ofstream(path(file), std::ios::binary) << text;
}

std::string ScratchFolder::read(const fs::path& file) const {
  std::ostringstream text;
  text << std::ifstream(path(file), std::ios::binary).rdbuf();
  return text.str();
}

std::vector<std::string> ScratchFolder::names_in(const fs::path& folder) const {
  std::vector<std::string> found;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(path(folder), absent)) {
    found.push_back(entry.path().filename());
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace gpubench::test
