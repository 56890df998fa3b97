#pragma once

#include "core/json.hpp"
#include "spec/spec.hpp"

namespace gpubench {

// The resolved spec: every default is written out, so it means the same to later versions.
Json spec_to_json(const Spec& spec);

}  // namespace gpubench
