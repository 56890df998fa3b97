#include "machine/card_probe.hpp"

#include <utility>

#include "machine/pci_link.hpp"

namespace gpubench {
namespace {

// From CUdevice_attribute.
enum class Attribute : std::uint8_t {
  integrated = 18,
  memory_clock_khz = 36,
  memory_bus_bits = 37,
  l2_cache_bytes = 38,
  host_native_atomics = 86
};

// For when no library can be asked. Their PCIe function is a single lane that carries no data.
bool is_a_superchip(const std::string& name) {
  return std::ranges::any_of(names("GH200", "GB200", "GB300"), [&](std::string_view model) {
    return name.find(model) != std::string::npos;
  });
}

// Takes what `facts` lacks. NVML goes before sysfs, since it sees through a virtual machine.
void fill_link(Facts& facts, const Facts& sysfs,
               std::initializer_list<std::optional<unsigned> Facts::*> members) {
  for (const auto member : members) {
    facts.*member = facts.*member ? facts.*member : sysfs.*member;
  }
}

}  // namespace

// Not the runtime but the driver, which is there for OpenCL too.
bool CardProbe::ask_cuda_driver(DeviceInfo& device) const {
  const SharedLibrary cuda(libraries_.cuda);
  int ordinal = 0;
  if (!device.pci || !cuda.call("cuInit", 0U) ||
      !cuda.call("cuDeviceGetByPCIBusId", &ordinal, device.pci->c_str())) {
    return false;
  }
  const auto read = [&](Attribute attribute) -> std::optional<unsigned> {
    int value = 0;
    if (!cuda.call("cuDeviceGetAttribute", &value, static_cast<int>(attribute), ordinal)) {
      return std::nullopt;
    }
    return value;
  };
  Facts& facts = device.facts;
  if (const auto integrated = read(Attribute::integrated)) {
    facts.integrated = *integrated != 0;
  }
  if (const auto cache = read(Attribute::l2_cache_bytes); !device.cache_bytes && cache > 0U) {
    device.cache_bytes = cache;
  }
  const unsigned khz = read(Attribute::memory_clock_khz).value_or(0);
  unsigned bits = read(Attribute::memory_bus_bits).value_or(0);
  // Some drivers give a B200's as 8192, but its rated 7.7 TB/s are those of 7680.
  if (device.is_model("B200")) {
    bits = std::min(bits, 7680U);
  }
  if (khz > 0 && bits > 0 && facts.integrated != true && !device.is_mig_slice()) {
    facts.memory_bus_bits = bits;
    // Two transfers in each cycle.
    facts.memory_limit_gb_per_s = 2.0 * khz * bits / 8 / 1e6;
  }
  return read(Attribute::host_native_atomics) > 0U;
}

void CardProbe::describe(DeviceInfo& device) {
  if (device.kind == DeviceKind::cpu ||
      (device.problem && device.problem->code != Code::gpu_busy)) {
    return;
  }
  Facts& facts = device.facts;
  bool has_other_link = false;
  if (device.vendor_id == nvidia_vendor_id) {
    Nvml& nvml = nvml_ ? *nvml_ : nvml_.emplace(libraries_.nvml);
    facts.absorb(nvml.describe(device));
    device.serial = nvml.serial_of(device);
    device.is_in_use = nvml.is_in_use(device);
    has_other_link = ask_cuda_driver(device) || nvml.has_c2c(device) || is_a_superchip(device.name);
  }
  const Facts sysfs = read_pci_link(files_, device);
  fill_link(facts, sysfs,
            {&Facts::link_max_generation, &Facts::card_max_generation, &Facts::link_max_width});
  if (sysfs.link_max_generation < sysfs.card_max_generation) {
    facts.link_max_generation = std::min(facts.link_max_generation, sysfs.link_max_generation);
  }
  // NVML's width may be that of a link that has lost lanes, so only the port itself lowers it.
  if (sysfs.link_max_width && sysfs.link_max_width <= widest_card) {
    facts.card_max_width = sysfs.link_max_width;
    facts.slot_width = sysfs.slot_width;
    facts.link_max_width = std::min(std::max(facts.link_max_width, sysfs.link_max_width).value(),
                                    sysfs.slot_width.value_or(widest_card));
  }
  if (has_other_link || facts.host_nvlink_gb_per_s || facts.integrated == true) {
    facts.link_max_generation = facts.card_max_generation = std::nullopt;
    facts.link_max_width = facts.card_max_width = facts.slot_width = std::nullopt;
  } else {
    facts.absorb(read_pci_path(files_, device));
  }
  if (device.pci) {
    facts.numa_node = pci_numa_node(files_, *device.pci);
  }
}

Facts CardProbe::read_errors(DeviceInfo& device) {
  Facts facts =
      nvml_ && device.vendor_id == nvidia_vendor_id ? nvml_->read_errors(device) : Facts{};
  if (const auto before = std::exchange(device.facts.error_totals, facts.error_totals);
      before && facts.error_totals) {
    facts.errors_during_run = errors_between(*before, *facts.error_totals);
  }
  return facts;
}

Facts CardProbe::read_nvlinks(const DeviceInfo& device) const {
  return nvml_ && device.facts.nvlinks_up() > 0 ? nvml_->read_links(device) : Facts{};
}

Facts CardProbe::read_under_load(const DeviceInfo& device, bool load_crosses_the_link) const {
  Facts facts =
      nvml_ && device.vendor_id == nvidia_vendor_id ? nvml_->read_under_load(device) : Facts{};
  if (!load_crosses_the_link || !device.facts.link_max_width) {
    facts.link_generation = facts.link_width = std::nullopt;
  } else if (!facts.link_generation || !facts.link_width) {
    fill_link(facts, read_pci_link(files_, device),
              {&Facts::link_generation, &Facts::link_width, &Facts::link_max_generation});
  }
  return facts;
}

}  // namespace gpubench
