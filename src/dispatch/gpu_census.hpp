#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/discovery.hpp"
#include "core/result.hpp"
#include "machine/pci.hpp"

namespace gpubench {

struct Census {
  std::vector<PciGpu> gpus;
  // CUDA_VISIBLE_DEVICES, which hides cards from NVIDIA's OpenCL too.
  std::optional<std::string> mask;
};

Census take_census();

// Names the GPUs on the bus that none of the APIs reaches. It is an error where the card or an
// installed driver is at fault, and a notice where something is missing or withheld on purpose.
std::vector<Finding> find_unreached_gpus(const Census& census, std::span<const Discovery> backends);

}  // namespace gpubench
