#include "analysis/fleet_blame.hpp"

#include <fmt/format.h>

#include <set>
#include <tuple>

namespace gpubench {
namespace {

using Partners = std::map<std::string, std::set<std::string>>;

Partners partners_in(std::span<const Outlier> copies, const std::set<std::string>& devices) {
  Partners partners;
  for (const std::string& id : devices) {
    partners[id];
  }
  for (const Outlier& copy : copies) {
    partners[copy.device->id()].insert(copy.peers.front());
    partners[copy.peers.front()].insert(copy.device->id());
  }
  return partners;
}

Outlier worst_of(std::span<const Outlier> copies) {
  return *std::ranges::min_element(
      copies, {}, [](const Outlier& copy) { return copy.lag ? copy.lag->change_percent() : 0.0; });
}

// `copies` are of one case in one report.
void blame(std::vector<Outlier> copies, std::vector<Outlier>& outliers) {
  const Record& record = copies.front().member->report.record;
  std::set<std::string> suspects;
  for (const DeviceInfo& device : record.devices) {
    if (device.backend == copies.front().device->backend &&
        device.kind == copies.front().device->kind) {
      suspects.insert(device.id());
    }
  }
  while (!copies.empty()) {
    const Partners partners = partners_in(copies, suspects);
    const auto count = [](const Partners::value_type& each) { return each.second.size(); };
    const auto& most = *std::ranges::max_element(partners, {}, count);
    if (count(most) == 1) {
      outliers.insert(outliers.end(), copies.begin(), copies.end());
      return;
    }
    if (count(most) == count(*std::ranges::min_element(partners, {}, count))) {
      Outlier& whole = outliers.emplace_back(worst_of(copies));
      whole.device = nullptr;
      whole.peers.clear();
      whole.reason += fmt::format("{}{} copies, with no GPU in common",
                                  whole.reason.empty() ? "" : "; ", copies.size());
      return;
    }
    const auto own = std::ranges::stable_partition(copies, [&](const Outlier& copy) {
      return copy.device->id() != most.first && copy.peers.front() != most.first;
    });
    Outlier& culprit = outliers.emplace_back(worst_of(own));
    culprit.device = &record.device(most.first);
    culprit.peers.assign(most.second.begin(), most.second.end());
    copies.erase(own.begin(), own.end());
    suspects.erase(most.first);
  }
}

}  // namespace

std::vector<Outlier> blame_common_gpus(std::vector<Outlier> outliers) {
  using Key = std::tuple<const FleetMember*, std::string, std::optional<std::string>, OutlierKind>;
  std::map<Key, std::vector<Outlier>> copies;
  std::vector<Outlier> blamed;
  for (Outlier& each : outliers) {
    auto& list = each.peers.empty()
                     ? blamed
                     : copies[{each.member, each.device->backend, each.case_name, each.kind}];
    list.push_back(std::move(each));
  }
  for (auto& [key, alike] : copies) {
    blame(std::move(alike), blamed);
  }
  return blamed;
}

}  // namespace gpubench
