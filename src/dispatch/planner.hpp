#pragma once

#include <vector>

#include "dispatch/unreached_gpus.hpp"
#include "model/record.hpp"
#include "spec/spec.hpp"

namespace gpubench {

// Selectors that cover every device that the spec might use.
std::vector<Selector> selectors_of(const Spec& spec);

// Chooses the devices, and gives each its cases as results that are yet to be measured. What is
// wrong with the machine or the choice is among the findings. Throws InputError for a plan whose
// report could be too large to read.
Record make_plan(const Spec& spec, std::vector<Discovery> backends, const BusScan& bus_scan);

}  // namespace gpubench
