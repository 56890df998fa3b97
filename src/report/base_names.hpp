#pragma once

#include <string>
#include <string_view>

namespace gpubench {

// The text with each path cut to its base name, and the home folder to "~". Errors of drivers and
// runners quote paths, whose folders name users and projects, and a report must be safe to publish.
std::string with_base_names(std::string text, std::string_view home);

}  // namespace gpubench
