#pragma once

#include "machine/nvml.hpp"
#include "machine/system_files.hpp"

namespace gpubench {

struct DriverLibraries {
  std::string nvml = "libnvidia-ml.so.1";
  std::string cuda = "libcuda.so.1";
};

// Finds a GPU's facts in the same way whichever API reaches it. Only runners use it, since a
// sick driver can hang any call. NVIDIA's libraries are loaded with the first of its cards.
class CardProbe {
 public:
  explicit CardProbe(SystemFiles files = {}, DriverLibraries libraries = {})
      : files_(std::move(files)), libraries_(std::move(libraries)) {}

  // Adds what the API has not told.
  void describe(DeviceInfo& device);

  // The link, clocks, throttle reasons, heat, power and other processes of a device that has been
  // described, while this process keeps it busy.
  [[nodiscard]] Facts read_under_load(const DeviceInfo& device, bool load_crosses_the_link) const;
  // Its errors, with those since `device` was described or last read, which this notes in it.
  [[nodiscard]] Facts read_errors(DeviceInfo& device);
  // Its NVLinks and its fabric, as they are now.
  [[nodiscard]] Facts read_nvlinks(const DeviceInfo& device) const;

 private:
  // Returns whether the card is joined to the CPU by something other than PCIe.
  bool ask_cuda_driver(DeviceInfo& device) const;

  SystemFiles files_;
  DriverLibraries libraries_;
  std::optional<Nvml> nvml_;
};

}  // namespace gpubench
