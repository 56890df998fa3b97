#include "dispatch/turns.hpp"

#include <map>

#include "base/size.hpp"
#include "model/card.hpp"

namespace gpubench {
namespace {

// Smaller work is bound by its calls, for which the threads of one process wait on each other.
constexpr std::uint64_t least_parallel_bytes = 64 * mib;

bool shares_nothing(const Plan& plan, const PlannedJob& planned) {
  const Case& work = planned.job.flows.front().work;
  const DeviceInfo& device = plan.device(planned.device_ids.front());
  const bool is_listed_before = std::ranges::any_of(plan.devices, [&](const DeviceInfo& other) {
    return other.backend == device.backend && other.index < device.index &&
           is_same_card(device, other);
  });
  return planned.device_ids.size() == 1 && !is_listed_before && !crosses_a_link(work) &&
         work.bytes >= least_parallel_bytes && !is_divided(work) &&
         device.kind == DeviceKind::gpu && device.facts.integrated != true;
}

}  // namespace

std::vector<Turn> turns_of(const Plan& plan, std::span<const PlannedJob> jobs) {
  std::vector<Turn> turns;
  std::map<std::pair<std::string, std::string>, std::size_t> shared_turns;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    const PlannedJob& planned = jobs[job];
    std::size_t turn = turns.size();
    if (plan.is_parallel && shares_nothing(plan, planned)) {
      const std::pair key{planned.backend, case_name(planned.job.flows.front().work)};
      turn = shared_turns.try_emplace(key, turn).first->second;
    }
    (turn == turns.size() ? turns.emplace_back() : turns[turn]).push_back(job);
  }
  return turns;
}

}  // namespace gpubench
