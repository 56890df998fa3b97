#pragma once

#include "base/json_fwd.hpp"
#include "model/result.hpp"

namespace gpubench {

// The same keys serve the runner protocol and the report's columns.
Json extras_to_json(const Extras& extras);
Extras extras_from_json(const Json& json);

}  // namespace gpubench
