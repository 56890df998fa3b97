#pragma once

#include "core/discovery.hpp"
#include "core/result.hpp"

namespace gpubench {

// The most that the hardware allows the case, in GB/s; null if that is not known.
std::optional<double> limit_gb_per_s(const Case& work, const DeviceInfo& device);

std::optional<double> percent_of_limit(const Result& result, const DeviceInfo& device);

}  // namespace gpubench
