#pragma once

#include <span>

#include "model/plan.hpp"

namespace gpubench {

// Jobs that run at the same time, by their places in a list of jobs.
using Turn = std::vector<std::size_t>;

// In the order in which a round takes them. Each job has a turn of its own, unless the plan is
// parallel: then a large case that stays inside each GPU has one for all GPUs of a back end.
std::vector<Turn> turns_of(const Plan& plan, std::span<const PlannedJob> jobs);

}  // namespace gpubench
