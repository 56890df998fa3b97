#pragma once

#include "model/record.hpp"

namespace gpubench {

// A guess at the time that one round of a case takes, for ordinary hardware of that kind. It feeds
// the dry run and the progress line, and never a report.
double estimated_seconds(const Case& work, DeviceKind kind);

// The same for a whole plan, with the start of its runners.
double estimated_seconds(const Record& plan, unsigned rounds);

// "40 s", "12 min"
std::string estimate_text(double seconds);

}  // namespace gpubench
