#pragma once

#include <vector>

#include "dispatch/unreached_gpus.hpp"
#include "model/plan.hpp"
#include "spec/spec.hpp"

namespace gpubench {

// Selectors that cover every device that the spec might use.
std::vector<Selector> selectors_of(const Spec& spec);

// Chooses the devices, and turns the spec's cases into jobs for them. Throws InputError for a plan
// whose report could be too large to read.
Plan make_plan(const Spec& spec, const std::vector<Discovery>& backends, const BusScan& bus_scan);

}  // namespace gpubench
