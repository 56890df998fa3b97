#pragma once

#include <vector>

#include "model/record.hpp"

namespace gpubench {

// What the figures and the facts say of each device: at most one finding of a code for each, and
// never an error. docs/findings.md lists them.
std::vector<Finding> diagnose(const Record& record);

// Those of them that the record lacks.
std::vector<Finding> missing_diagnoses(const Record& record);

// For a report that was cut short, or written by a version that lacked some.
void add_missing_diagnoses(Record& record);

}  // namespace gpubench
