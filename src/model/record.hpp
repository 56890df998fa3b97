#pragma once

#include <map>
#include <vector>

#include "model/discovery.hpp"
#include "model/result.hpp"

namespace gpubench {

// What a run has learnt so far.
struct Record {
  // The APIs that were asked.
  std::vector<Discovery> backends;
  // The devices that were chosen.
  std::vector<DeviceInfo> devices;
  // In the order of `devices`.
  std::vector<Result> results;
  std::vector<Finding> findings;

  void note_once(Finding finding) {
    if (!contains(findings, finding.message, &Finding::message)) {
      findings.push_back(std::move(finding));
    }
  }

  // For that device, and for the same card in the other APIs.
  void absorb(const std::string& id, const Facts& reading) {
    const std::string card = device(id).card();
    for (DeviceInfo& each : devices) {
      if (each.card() == card) {
        each.facts.absorb(reading);
      }
    }
  }

  // Other accelerators count as GPUs.
  [[nodiscard]] std::map<std::string, std::size_t> gpus_by_backend() const {
    std::map<std::string, std::size_t> counts;
    for (const DeviceInfo& each : devices) {
      if (each.kind != DeviceKind::cpu) {
        ++counts[each.backend];
      }
    }
    return counts;
  }

  [[nodiscard]] bool has_gpu() const { return !gpus_by_backend().empty(); }

  [[nodiscard]] const DeviceInfo& device(const std::string& id) const {
    const auto found = std::ranges::find(devices, id, &DeviceInfo::id);
    return devices.at(static_cast<std::size_t>(found - devices.begin()));
  }
};

}  // namespace gpubench
