#pragma once

#include <string>

#include "output/formats/document.hpp"

namespace gpubench {

std::string to_markdown(const Section& section);
std::string to_markdown(const Document& document);

}  // namespace gpubench
