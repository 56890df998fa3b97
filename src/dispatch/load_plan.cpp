#include "dispatch/load_plan.hpp"

#include <algorithm>

#include "model/limits.hpp"

namespace gpubench {
namespace {

// Without NVSwitch, CUDA gives a GPU no more at once.
constexpr std::size_t most_peers = 8;

bool has_failed_alone(const Record& record, const std::string& id) {
  return std::ranges::any_of(record.results, [&](const Result& row) {
    return row.device == id && row.status == Status::failed && !row.peer &&
           row.together_devices.size() < 2;
  });
}

const Result* direct_copy(const Record& record, const std::string& from, const std::string& to) {
  const auto found = std::ranges::find_if(record.results, [&](const Result& row) {
    return row.device == from && row.peer == to && row.together_devices.empty() &&
           row.status == Status::ok && row.extras.direct_peer_access == true;
  });
  return found == record.results.end() ? nullptr : &*found;
}

}  // namespace

void LoadPlan::leave_out(const std::string& id) {
  std::erase(devices, id);
  std::erase_if(pairs, [&](const auto& pair) { return pair.first == id || pair.second == id; });
}

std::vector<LoadPlan> plan_loads(const Record& checked) {
  std::vector<LoadPlan> plans;
  for (const DeviceInfo& device : checked.devices) {
    if (!device.problem && !has_failed_alone(checked, device.id())) {
      if (plans.empty() || plans.back().backend != device.backend) {
        plans.push_back({.backend = device.backend});
      }
      plans.back().devices.push_back(device.id());
    }
  }
  for (LoadPlan& plan : plans) {
    const std::size_t count = plan.devices.size();
    for (std::size_t from = 0; from < count; ++from) {
      for (std::size_t to = 0; to < count; ++to) {
        const std::size_t ahead = (to + count - from) % count;
        const Result* const copy = direct_copy(checked, plan.devices[from], plan.devices[to]);
        if (std::min(ahead, count - ahead) <= most_peers / 2 && copy != nullptr &&
            direct_copy(checked, plan.devices[to], plan.devices[from]) != nullptr) {
          plan.pairs.emplace(plan.devices[from], plan.devices[to]);
          plan.are_pairs_on_nvlink &= connection_of(*copy, checked.devices).is_nvlink();
        }
      }
    }
  }
  return plans;
}

}  // namespace gpubench
