#pragma once

#include <functional>
#include <vector>

#include "device/device.hpp"
#include "measure/checker.hpp"

namespace gpubench {

// A benchmark made ready for one case: an operation that turns a source into a destination.
struct Workload {
  std::vector<std::unique_ptr<Resource>> buffers;
  Region source;
  Region destination;
  // What the destination must hold afterwards.
  Pattern expected;
  std::function<void(Queue&)> enqueue;
};

// Allocates, but fills nothing.
Workload make_workload(Device& device, const Case& work, const Pattern& source);

}  // namespace gpubench
