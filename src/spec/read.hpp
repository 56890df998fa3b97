#pragma once

#include <filesystem>
#include <string>

#include "spec/spec.hpp"

namespace gpubench {

struct SpecFile {
  Spec spec;
  // The spec came out of a report.
  bool is_report = false;
};

// Reads a spec, or the spec inside a report. `file` names it in errors, which are InputErrors.
SpecFile parse_spec(std::string text, const std::filesystem::path& file);
SpecFile read_spec(const std::filesystem::path& file);

}  // namespace gpubench
