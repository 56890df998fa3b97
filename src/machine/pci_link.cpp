#include "machine/pci_link.hpp"

#include "machine/host.hpp"

namespace gpubench {
namespace {

namespace fs = std::filesystem;

constexpr std::array gigatransfers_by_generation{2.5, 5.0, 8.0, 16.0, 32.0, 64.0};
constexpr std::array<std::uint64_t, 7> widths{1, 2, 4, 8, 12, 16, 32};

fs::path folder_of(const std::string& address) {
  return fs::path{"/sys/bus/pci/devices"} / address;
}

// From "32.0 GT/s PCIe", or an older kernel's "8 GT/s".
std::optional<unsigned> generation_in(const SystemFiles& files, const fs::path& file) {
  const auto speed = parse_number(split(files.read(file).value_or(""), ' ').front());
  const auto* const found = std::ranges::find(gigatransfers_by_generation, speed);
  if (found == gigatransfers_by_generation.end()) {
    return std::nullopt;
  }
  return found - gigatransfers_by_generation.begin() + 1;
}

// A link that is down or emulated reads 0, 63 or 255.
std::optional<unsigned> width_in(const SystemFiles& files, const fs::path& file) {
  const auto width = parse_unsigned(files.read(file).value_or(""));
  return width && contains(widths, *width) ? std::optional{static_cast<unsigned>(*width)}
                                           : std::nullopt;
}

// The function at the card's end of the slot. AMD's GPUs sit behind bridges of their own, on a link
// that always reads as full speed.
std::optional<fs::path> end_of_slot(const SystemFiles& files, const DeviceInfo& device) {
  if (!device.pci || (device.vendor_id != nvidia_vendor_id && device.vendor_id != amd_vendor_id)) {
    return std::nullopt;
  }
  fs::path own = folder_of(*device.pci);
  if (device.vendor_id == nvidia_vendor_id) {
    return own;
  }
  const auto is_amds = [&](const fs::path& folder) {
    return trim(files.read(folder / "vendor").value_or("")) == "0x1002";
  };
  // Each entry is a link into the tree of devices, so ".." is the bridge above it.
  fs::path top = own;
  while (is_amds(top / "..")) {
    top /= "..";
  }
  return top == own ? std::nullopt : std::optional{top};
}

}  // namespace

Facts read_pci_link(const SystemFiles& files, const DeviceInfo& device) {
  const auto card = end_of_slot(files, device);
  if (!card) {
    return {};
  }
  Facts facts{.link_max_generation = generation_in(files, *card / "max_link_speed"),
              .link_max_width = width_in(files, *card / "max_link_width"),
              .link_generation = generation_in(files, *card / "current_link_speed"),
              .link_width = width_in(files, *card / "current_link_width")};
  facts.card_max_generation = facts.link_max_generation;
  // An older slot lowers the limit, and is no fault of the card. In a virtual machine the slot's
  // figures are made up, and are ignored.
  if (const auto slot = generation_in(files, *card / ".." / "max_link_speed");
      slot && slot < facts.link_max_generation && is_virtual_machine(files) != true) {
    facts.link_max_generation = slot;
  }
  return facts;
}

std::optional<unsigned> pci_numa_node(const SystemFiles& files, const std::string& address) {
  const auto node = parse_unsigned(files.read(folder_of(address) / "numa_node").value_or(""));
  return node ? std::optional{static_cast<unsigned>(*node)} : std::nullopt;
}

}  // namespace gpubench
