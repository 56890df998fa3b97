#pragma once

#include <string>
#include <string_view>

namespace gpubench {

inline constexpr std::string_view report_format = "gpubench-report";
inline constexpr int report_format_version = 1;

std::string_view gpubench_version();

// Each is empty if it is not known.
struct BuildInfo {
  // It ends in "-dirty" if the files had been changed since.
  std::string commit;
  std::string compiler;
};

// Only for the programs that measure, which link gpubench_build_info.
BuildInfo this_build();

std::string newer_format_message(std::string_view format_version);

}  // namespace gpubench
