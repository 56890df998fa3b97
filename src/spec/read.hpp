#pragma once

#include <filesystem>
#include <string>

#include "spec/spec.hpp"

namespace gpubench {

// Reads a spec, or the spec inside a report. `file` names it in errors, which are InputErrors.
Spec parse_spec(std::string text, const std::filesystem::path& file);
Spec read_spec(const std::filesystem::path& file);

}  // namespace gpubench
