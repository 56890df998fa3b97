#pragma once

#include "core/json.hpp"
#include "spec/spec.hpp"

namespace gpubench {

// The resolved spec: flags applied, ranges expanded, and one benchmark in each entry.
Json spec_to_json(const Spec& spec);

}  // namespace gpubench
