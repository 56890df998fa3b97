#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "machine/system_files.hpp"

namespace gpubench {

struct PciGpu {
  std::string address;
  std::uint32_t vendor_id = 0;
  // Empty if no kernel driver has taken the card.
  std::string kernel_driver;
  // The kernel still lists the card, but it no longer answers.
  bool is_off_the_bus = false;
  // This process is meant to see the card: NVIDIA's driver has it, and neither a container nor a
  // scheduler withholds its device file.
  bool is_granted = false;
};

// NVIDIA's, AMD's and Intel's, by address. A server's management display is not among them.
std::vector<PciGpu> gpus_on_pci_bus(const SystemFiles& files);

}  // namespace gpubench
