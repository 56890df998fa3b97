#pragma once

#include "base/json_fwd.hpp"
#include "spec/spec.hpp"

namespace gpubench {

// The resolved spec, as JSON: flags applied, ranges expanded, and one benchmark in each entry.
std::string spec_to_text(const Spec& spec);

}  // namespace gpubench
