#pragma once

#include <cstddef>
#include <functional>

namespace gpubench {

// The number of threads, from `most` down by halves, with which `seconds_with` is least.
std::size_t fastest_thread_count(std::size_t most,
                                 const std::function<double(std::size_t threads)>& seconds_with);

}  // namespace gpubench
