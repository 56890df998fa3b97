#pragma once

#include <string>

#include "report/report.hpp"

namespace gpubench {

// A line of a flat object's keys, and one of its values. Null is an empty cell.
std::string csv_header(const Json& object);
std::string csv_line(const Json& object);

// One line for each result, with its labels and without its samples.
std::string to_csv(const Report& report);

}  // namespace gpubench
