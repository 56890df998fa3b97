#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "machine/pci.hpp"
#include "model/discovery.hpp"
#include "model/finding.hpp"
#include "model/result.hpp"
#include "spec/selector.hpp"

namespace gpubench {

// A variable that hides some of a vendor's cards, from OpenCL too.
struct Mask {
  std::string variable;
  std::string value;
};

struct BusScan {
  std::vector<PciGpu> gpus;
  std::map<std::uint32_t, Mask> masks_by_vendor;
};

BusScan scan_bus();

// Names the GPUs on the bus that the selectors ask for, and that none of the APIs reaches. It is a
// note for a card that is built in, or withheld on purpose.
std::vector<Finding> find_unreached_gpus(const BusScan& bus_scan,
                                         std::span<const Discovery> backends,
                                         std::span<const Selector> selectors);

}  // namespace gpubench
