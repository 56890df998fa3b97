#pragma once

#include <vector>

#include "core/discovery.hpp"
#include "core/result.hpp"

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
    if (std::ranges::find(findings, finding.message, &Finding::message) == findings.end()) {
      findings.push_back(std::move(finding));
    }
  }

  [[nodiscard]] const DeviceInfo& device(const std::string& id) const {
    const auto found = std::ranges::find(devices, id, &DeviceInfo::id);
    return devices.at(static_cast<std::size_t>(found - devices.begin()));
  }
};

}  // namespace gpubench
