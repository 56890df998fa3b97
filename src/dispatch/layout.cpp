#include "dispatch/layout.hpp"

namespace gpubench {

void lay_out(const Case& work, std::span<const DeviceInfo* const> devices,
             const std::function<void(std::span<const FlowEnds>)>& add_job) {
  std::vector<FlowEnds> flows;
  for (const DeviceInfo* device : devices) {
    if (!has_peer(work) || devices.size() == 1) {
      flows.push_back({.device = device});
      continue;
    }
    for (const DeviceInfo* peer : devices) {
      if (peer != device) {
        flows.push_back({.device = device, .peer = peer});
      }
    }
  }
  if (work.together) {
    add_job(flows);
    return;
  }
  for (const FlowEnds& flow : flows) {
    add_job({&flow, 1});
  }
}

}  // namespace gpubench
