#pragma once

#include <optional>

#include "model/record.hpp"
#include "report/fields.hpp"

// A report's "soak" and "timeline".
namespace gpubench {

// The events' evidence may quote a driver or a runner, and passes through `publishable`.
Json soak_json(const Soak& soak, const std::function<Json(const std::string&)>& publishable);
Json timeline_json(const Soak& soak);

// Null for a report that is no soak's. `record` has the devices. Throws InputError.
std::optional<Soak> read_soak(const Fields& report, const Record& record);

}  // namespace gpubench
