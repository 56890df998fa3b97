#pragma once

#include "base/json_fwd.hpp"
#include "model/run_log.hpp"

// The JSON in which gpubench's own processes talk to each other. It is private to one version, and
// is not the layout of a report, except for a PciHop and a NetworkRun.
namespace gpubench {

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): a macro names the others
void to_json(Json& json, const PciHop& value);
void from_json(const Json& json, PciHop& value);
void to_json(Json& json, const Facts& value);
void from_json(const Json& json, Facts& value);
void to_json(Json& json, const Discovery& value);
void from_json(const Json& json, Discovery& value);
void to_json(Json& json, const Extras& value);
void from_json(const Json& json, Extras& value);
void to_json(Json& json, const NetworkPort& value);
void from_json(const Json& json, NetworkPort& value);
void to_json(Json& json, const NetworkRun& value);
void from_json(const Json& json, NetworkRun& value);
void to_json(Json& json, const Outcome& value);
void from_json(const Json& json, Outcome& value);
void to_json(Json& json, const Progress& value);
void from_json(const Json& json, Progress& value);
void to_json(Json& json, const Job& value);
void from_json(const Json& json, Job& value);
void to_json(Json& json, const Finding& value);
void from_json(const Json& json, Finding& value);
void to_json(Json& json, const LapJob& value);
void from_json(const Json& json, LapJob& value);
void to_json(Json& json, const Lap& value);
void from_json(const Json& json, Lap& value);
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

Json log_entry_to_json(const LogEntry& entry);
LogEntry log_entry_from(const Json& json);

}  // namespace gpubench
