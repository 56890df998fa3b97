#pragma once

#include <cstddef>

namespace gpubench {

// The value of Student's t that is exceeded with the probability `tail`.
double student_t(std::size_t degrees_of_freedom, double tail);

}  // namespace gpubench
