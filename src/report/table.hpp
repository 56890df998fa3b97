#pragma once

#include <string>

#include "report/summary.hpp"

namespace gpubench {

std::string to_table(const Section& section, bool with_colour);
std::string to_table(const Report& report, bool with_colour);

}  // namespace gpubench
