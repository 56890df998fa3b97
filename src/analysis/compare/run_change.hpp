#pragma once

#include "analysis/compare/comparison.hpp"

namespace gpubench {

// Of one case among so many. Each side has a run, and one side two or more.
Change judge_runs(std::span<const RunTime> before, std::span<const RunTime> after,
                  double tolerance_percent, std::size_t cases);

}  // namespace gpubench
