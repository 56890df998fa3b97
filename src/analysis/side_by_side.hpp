#pragma once

#include <span>

#include "report/report.hpp"

namespace gpubench {

// The reports of one file or folder, as a stretch of a list.
struct ReportGroup {
  std::string source;
  std::size_t first = 0;
  std::size_t count = 0;
};

// The figures of several machines, each beside the first's. It judges nothing.
struct SideBySide {
  // The median over a column's reports, each of which counts as the median of its devices.
  struct Cell {
    double seconds = 0;
    // Null for a latency.
    std::optional<double> gb_per_s;
    // How many times as fast as the first column; null if that has no figure.
    std::optional<double> ratio;
    // Of the slowest and the fastest report, in GB/s, or in seconds for a latency.
    double slowest = 0;
    double fastest = 0;
    std::size_t reports = 0;
  };

  struct Row {
    std::string case_name;
    // One for each column.
    std::vector<std::optional<Cell>> cells;
  };

  // "NVIDIA H200 on node17"
  std::vector<std::string> columns;
  std::vector<Row> rows;
  std::vector<std::string> notes;
};

// A group has a column for each model and API among its devices that are not hidden. Unless those
// were chosen, a report gives only its GPUs, if it has any, and only through its first API. Throws
// InputError if a group has no device.
SideBySide set_side_by_side(std::span<const Report> reports, std::span<const ReportGroup> groups,
                            bool are_devices_chosen);

}  // namespace gpubench
