#include "spec/locate.hpp"

#include <fmt/format.h>

#include <vector>

#include "core/error.hpp"
#include "core/text.hpp"

namespace gpubench {

namespace fs = std::filesystem;

std::map<std::string, fs::path> named_specs(const fs::path& shipped) {
  std::map<std::string, fs::path> specs;
  for (const fs::path& folder : {shipped, fs::path{"configs"}}) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder, absent)) {
      if (entry.path().extension() == ".json") {
        specs.emplace(entry.path().stem(), entry.path());
      }
    }
  }
  return specs;
}

fs::path locate_spec(const std::string& argument, const fs::path& shipped) {
  const auto specs = named_specs(shipped);
  if (specs.contains(argument)) {
    return specs.at(argument);
  }
  std::error_code absent;
  if (contains(argument, '/') || normalized(argument).ends_with(".json") ||
      fs::is_regular_file(argument, absent)) {
    return argument;
  }
  std::vector<std::string_view> names;
  for (const auto& [name, path] : specs) {
    if (normalized(name) == normalized(argument)) {
      return path;
    }
    names.push_back(name);
  }
  throw InputError(fmt::format("{}; give a file's path, or a name from {} or ./configs",
                               unknown_name_message("spec", argument, names), shipped.string()));
}

}  // namespace gpubench
