#pragma once

#include <string>

#include "report/report.hpp"

namespace gpubench {

// "2026-12-25T10:00:00Z"
std::string utc_text(std::time_t time);

// A row of the report's "results". Every format takes its columns from here.
Json result_row(const std::string& host, const DeviceInfo& device, const Result& result);

std::string to_json_text(const Report& report);

}  // namespace gpubench
