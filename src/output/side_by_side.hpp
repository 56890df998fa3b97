#pragma once

#include "analysis/side_by_side.hpp"
#include "output/formats/format.hpp"

namespace gpubench {

// As a table, JSON, CSV, Markdown or HTML.
std::string render(const SideBySide& table, Format format, bool with_colour);

}  // namespace gpubench
