#pragma once

#include <cstdint>
#include <optional>

#include "pipeline/check_run.hpp"

namespace gpubench {

struct SoakRun {
  // Its output is the soak's, and its deadline is not used.
  CheckRun check;
  double duration_seconds = 0;
  // Of each GPU's memory, to walk over; null for most of what is free.
  std::optional<std::uint64_t> bytes;
};

// Checks this node, and then loads it for the duration. Throws InputError; whatever else goes wrong
// is in the report.
Report soak_node(const SoakRun& request, SignalWatch& signals, Console& console);

}  // namespace gpubench
