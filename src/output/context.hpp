#pragma once

#include <string>
#include <vector>

#include "machine/host.hpp"
#include "model/discovery.hpp"

// Facts as short phrases, such as "ECC on". What is not known is left out.
namespace gpubench {

std::vector<std::string> limits_of(const DeviceInfo& device);
std::vector<std::string> state_of(const DeviceInfo& device);
std::vector<std::string> context_of(const HostInfo& host);

}  // namespace gpubench
