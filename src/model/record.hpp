#pragma once

#include <map>
#include <vector>

#include "model/card.hpp"
#include "model/discovery.hpp"
#include "model/finding.hpp"
#include "model/result.hpp"
#include "model/soak.hpp"

namespace gpubench {

// The body of a report. It is built from a run's log, read from a file, or imported.
struct Record {
  // The APIs that were asked.
  std::vector<Discovery> backends;
  // The devices that were chosen.
  std::vector<DeviceInfo> devices;
  std::vector<Result> results;
  std::vector<Finding> findings;
  std::optional<NcclSetup> nccl;
  std::optional<NetworkRun> network;
  std::optional<Soak> soak;

  [[nodiscard]] std::string card_key(const DeviceInfo& device) const {
    return gpubench::card_key(devices, device);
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

  [[nodiscard]] bool has_finding(Code code) const {
    return contains(findings, FindingCode{code}, &Finding::code);
  }

  [[nodiscard]] const DeviceInfo& device(const std::string& id) const {
    return find_device(devices, id);
  }
};

}  // namespace gpubench
