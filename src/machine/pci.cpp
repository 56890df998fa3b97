#include "machine/pci.hpp"

#include <unistd.h>

#include "core/discovery.hpp"
#include "core/text.hpp"

namespace gpubench {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t display_class = 0x03;
// AMD's Instinct MI300 and later call themselves this.
constexpr std::uint32_t accelerator_class = 0x12;

std::uint32_t hex_in(const SystemFiles& files, const fs::path& path) {
  const std::string text = files.read(path).value_or("");
  const auto value = text.starts_with("0x") ? parse_unsigned(text.substr(2), 16) : std::nullopt;
  return static_cast<std::uint32_t>(value.value_or(0));
}

bool is_gpu(std::uint32_t vendor, std::uint32_t base_class) {
  if (vendor == amd_vendor_id && base_class == accelerator_class) {
    return true;
  }
  return base_class == display_class &&
         (vendor == nvidia_vendor_id || vendor == amd_vendor_id || vendor == intel_vendor_id);
}

// A card that is gone reads as all ones. So does a healthy virtual function's vendor register,
// hence this looks at the revision and class (bytes 8 to 11).
bool reads_all_ones(const SystemFiles& files, const fs::path& folder) {
  const std::string header = files.read(folder / "config", 12).value_or("");
  return header.size() == 12 && header.ends_with("\xFF\xFF\xFF\xFF");
}

// access() heeds a cgroup's device rules, and unlike open() cannot hang on a sick card.
bool may_use_nvidia_card(const SystemFiles& files, const std::string& address) {
  const fs::path information = "/proc/driver/nvidia/gpus/" + address + "/information";
  const auto minor = files.field(information, "Device Minor");
  return minor && files.field(information, "GPU Excluded") != "Yes" &&
         access(files.resolve("/dev/nvidia" + *minor).c_str(), R_OK | W_OK) == 0;
}

}  // namespace

std::vector<PciGpu> gpus_on_pci_bus(const SystemFiles& files) {
  const fs::path bus = "/sys/bus/pci/devices";
  std::vector<PciGpu> gpus;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(files.resolve(bus), absent)) {
    const std::string address = entry.path().filename();
    const std::uint32_t vendor = hex_in(files, bus / address / "vendor");
    if (is_gpu(vendor, hex_in(files, bus / address / "class") >> 16U)) {
      gpus.push_back({.address = address,
                      .vendor_id = vendor,
                      .kernel_driver = fs::read_symlink(entry.path() / "driver", absent).filename(),
                      .is_off_the_bus = reads_all_ones(files, bus / address),
                      .is_granted = may_use_nvidia_card(files, address)});
    }
  }
  std::ranges::sort(gpus, {}, &PciGpu::address);
  return gpus;
}

}  // namespace gpubench
