#pragma once

#include "analysis/check/complaints.hpp"

namespace gpubench {

// Of a GPU that is slower than its siblings from the first moment of a soak's load, and so never
// sags. The record must have a soak.
void complain_of_siblings_under_load(const Record& record, Complaints& complaints);

}  // namespace gpubench
