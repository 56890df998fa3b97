#pragma once

#include <string_view>

namespace gpubench {

inline constexpr std::string_view report_format = "gpubench-report";
inline constexpr int report_format_version = 1;

std::string_view gpubench_version();

}  // namespace gpubench
