#pragma once

#include <string>
#include <string_view>

namespace gpubench {

inline constexpr std::string_view report_format = "gpubench-report";
inline constexpr int report_format_version = 1;

std::string_view gpubench_version();

std::string newer_format_message(std::string_view format_version);

}  // namespace gpubench
