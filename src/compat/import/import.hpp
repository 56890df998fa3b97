#pragma once

#include "compat/import/foreign_run.hpp"
#include "report/report.hpp"

namespace gpubench {

// One report from all runs of nvbandwidth and bandwidthTest in the text. What was assumed or left
// out is among its findings. Throws InputError.
Report import_report(std::string_view text, const std::string& file, const ImportOptions& options);

}  // namespace gpubench
