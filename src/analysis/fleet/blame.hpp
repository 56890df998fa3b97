#pragma once

#include "analysis/fleet/member.hpp"

namespace gpubench {

// Replaces the outliers among the copies between devices by one for each GPU that they have in
// common. A pair that stands alone stays; many with no GPU in common become one for the host.
std::vector<Outlier> blame_common_gpus(std::vector<Outlier> outliers);

}  // namespace gpubench
