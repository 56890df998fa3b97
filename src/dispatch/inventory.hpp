#pragma once

#include <memory>
#include <span>
#include <vector>

#include "dispatch/runner_client.hpp"
#include "spec/selector.hpp"

namespace gpubench {

struct Inventory {
  std::vector<Discovery> backends;
  // The last that was asked, still alive. It has opened no device, so it can serve as a fresh one.
  std::unique_ptr<RunnerClient> runner;
};

// Asks each API that the selectors concern for its devices, one runner at a time. A runner that is
// missing or fails is a Problem in its API's Discovery.
Inventory take_inventory(std::span<const Selector> selectors, const RunnerOptions& runner_options);

// For a caller that will not measure: lets the runner exit, which too can fail.
std::vector<Discovery> finish_inventory(Inventory inventory);

}  // namespace gpubench
