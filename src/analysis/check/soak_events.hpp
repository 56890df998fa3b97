#pragma once

#include "analysis/check/complaints.hpp"

namespace gpubench {

// Of what went wrong under a soak's load, if the record has one.
void complain_of_soak(const Record& record, Complaints& complaints);

}  // namespace gpubench
