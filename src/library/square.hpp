#pragma once

#include <cstddef>

namespace gpubench::library {

// For T float, double or float2. Throws std::invalid_argument for memory that a kernel would fault
// on, which would ruin the program's context, and for a count that runs into another allocation.
template <class T>
void square(T* out, const T* in, std::size_t count);

}  // namespace gpubench::library
