#pragma once

#include "compat/foreign_run.hpp"

namespace gpubench {

bool is_bandwidth_test_banner(std::string_view line);
// The first line of a table, or a line of CSV.
bool is_bandwidth_test_figure(std::string_view line);

// Reads one run, from the log's current line. Throws InputError.
ForeignRun read_bandwidth_test(Log& log, const ImportOptions& options);

}  // namespace gpubench
