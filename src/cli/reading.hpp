#pragma once

#include "report/folder.hpp"
#include "shell/console.hpp"

namespace gpubench {

// As read_each(), with an error on stderr for each report that could not be read.
inline std::vector<UnreadableReport> read_reporting_errors(
    std::span<const std::filesystem::path> files, Console& console,
    const std::function<void(Report)>& take) {
  std::vector<UnreadableReport> unreadable = read_each(files, take);
  for (const UnreadableReport& report : unreadable) {
    console.tell(Severity::error, report.message);
  }
  return unreadable;
}

}  // namespace gpubench
