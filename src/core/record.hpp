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

  [[nodiscard]] const DeviceInfo& device_of(const Result& result) const {
    const auto found = std::ranges::find(devices, result.device, &DeviceInfo::id);
    return devices.at(static_cast<std::size_t>(found - devices.begin()));
  }
};

}  // namespace gpubench
