#pragma once

#include "compat/import/foreign_run.hpp"

namespace gpubench {

bool is_bandwidth_test_banner(std::string_view line);
// Whether the current line is one from the middle of a run, with which an excerpt may start.
bool is_within_bandwidth_test(const Log& log);

// Reads one run, from the log's current line. Throws InputError.
ForeignRun read_bandwidth_test(Log& log, const ImportOptions& options);

}  // namespace gpubench
