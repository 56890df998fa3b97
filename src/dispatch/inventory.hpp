#pragma once

#include <span>
#include <vector>

#include "dispatch/runner_client.hpp"
#include "spec/selector.hpp"

namespace gpubench {

// Asks each API that the selectors concern for its devices, one runner at a time. A runner that is
// missing or fails is a Problem in its API's Discovery.
std::vector<Discovery> take_inventory(std::span<const Selector> selectors,
                                      const Supervision& supervision);

}  // namespace gpubench
