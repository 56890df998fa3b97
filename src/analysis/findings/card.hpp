#pragma once

#include <vector>

#include "model/discovery.hpp"
#include "model/result.hpp"

namespace gpubench {

// The message is the device, the evidence and the remedy.
Finding diagnosis(std::string code, Severity severity, const DeviceInfo& device,
                  std::string evidence, std::string remedy);

// From the facts alone: the link, throttling and other processes.
std::vector<Finding> diagnose_card(const DeviceInfo& device);

}  // namespace gpubench
