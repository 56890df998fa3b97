#pragma once

#include <string>

#include "output/formats/document.hpp"

namespace gpubench {

std::string to_table(const Section& section, bool with_colour);
std::string to_table(const Document& document, bool with_colour);

}  // namespace gpubench
