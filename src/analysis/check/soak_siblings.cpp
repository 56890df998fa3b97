#include "analysis/check/soak_siblings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/statistics.hpp"

namespace gpubench {
namespace {

// As in a check. Flows that run at once share a link unevenly, and the host's most of all.
constexpr Shares memory_shares{.fault = 0.75, .warning = 0.9};
constexpr Shares peer_shares{.fault = 0.5};

// The median of each GPU that had that load, and had it to itself.
std::map<std::string, double> usual_rates(const Soak& soak, Load load) {
  std::map<std::string, std::vector<double>> rates;
  for (const Interval& interval : soak.timeline) {
    if (const auto& rate = interval.rates[load]) {
      rates[interval.device].push_back(rate->mean_gb_per_s);
    }
  }
  for (const SoakEvent& event : soak.events) {
    if (event.code == Code::gpu_shared) {
      rates.erase(event.device.value_or(""));
    }
  }
  std::map<std::string, double> usual;
  for (const auto& [id, all] : rates) {
    usual[id] = median(all);
  }
  return usual;
}

void complain_of_load(const Record& record, Load load, Shares shares, Complaints& complaints) {
  const std::map<std::string, double> rates = usual_rates(record.soak.value(), load);
  for (const auto& [id, rate] : rates) {
    const DeviceInfo& device = record.device(id);
    std::vector<double> alike;
    for (const auto& [other_id, other_rate] : rates) {
      if (const DeviceInfo& other = record.device(other_id);
          other.name == device.name && other.backend == device.backend &&
          other.facts.nvlinks_up() == device.facts.nvlinks_up() && !other.is_mig_slice()) {
        alike.push_back(other_rate);
      }
    }
    if (alike.size() < 2 || (load == Load::peers && device.facts.nvlinks_up() == 0)) {
      continue;
    }
    std::ranges::sort(alike, std::greater{});
    const double bar = alike[alike.size() > 2 ? 1 : 0];
    if (rate < std::max(shares.fault, shares.warning) * bar) {
      complaints.add(
          {.code = Code::behind_siblings,
           .grade = rate < shares.fault * bar ? Grade::fault : Grade::warning,
           .device = id,
           .evidence = fmt::format("under load, {} reached {:.1f} GB/s, and a sibling's {:.1f}",
                                   load_text(load), rate, bar)});
    }
  }
}

}  // namespace

void complain_of_siblings_under_load(const Record& record, Complaints& complaints) {
  complain_of_load(record, Load::memory, memory_shares, complaints);
  complain_of_load(record, Load::peers, peer_shares, complaints);
}

}  // namespace gpubench
