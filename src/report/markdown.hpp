#pragma once

#include <string>

#include "report/summary.hpp"

namespace gpubench {

std::string to_markdown(const Section& section);
std::string to_markdown(const Report& report);

}  // namespace gpubench
