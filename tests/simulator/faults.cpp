#include <fmt/format.h>

#include <utility>

#include "base/time.hpp"
#include "simulator/look_up.hpp"
#include "simulator/machine.hpp"

namespace gpubench::simulator {
namespace {

void require(bool holds, std::string_view part) {
  if (!holds) {
    throw InputError(fmt::format("that GPU has no {}; choose another fault, or hgx-h100", part));
  }
}

// A link goes down at both its ends.
void take_down_a_link(Machine& machine, Gpu& gpu) {
  const auto link = std::ranges::find_if(gpu.nvlinks, [](int end) { return end != link_down; });
  require(link != gpu.nvlinks.end(), "NVLink that is up");
  if (const int end = std::exchange(*link, link_down); end != to_nvswitch) {
    const auto own = std::ranges::find(machine.gpus, gpu.bus, &Gpu::bus) - machine.gpus.begin();
    *std::ranges::find(machine.gpus.at(static_cast<std::size_t>(end)).nvlinks, own) = link_down;
  }
}

void take_down_all_links(Machine& machine, Gpu& gpu) {
  take_down_a_link(machine, gpu);
  while (gpu.nvlinks_to(link_down) < gpu.nvlinks.size()) {
    take_down_a_link(machine, gpu);
  }
}

void narrow_the_uplink(Machine& machine, Gpu& gpu) {
  require(gpu.pcie_switch.has_value(), "PCIe switch above it");
  machine.switches.at(gpu.pcie_switch.value()).uplink.width /= 2;
}

void fail_the_fabric(Machine& /*machine*/, Gpu& gpu) {
  require(gpu.fabric != Fabric::none, "fabric");
  gpu.fabric = Fabric::failed;
}

void lose(Machine& machine, Gpu& gpu) {
  gpu.is_lost = true;
  if (gpu.nvlinks_to(link_down) < gpu.nvlinks.size()) {
    take_down_all_links(machine, gpu);
  }
}

template <bool Gpu::* Flag>
void set(Machine& /*machine*/, Gpu& gpu) {
  gpu.*Flag = true;
}

constexpr auto faults = std::to_array<std::pair<std::string_view, Breakage>>({
    {"x8",
     [](Machine& /*machine*/, Gpu& gpu) {
       require(gpu.link.width > 8, "link wider than x8");
       gpu.link.width = 8;
     }},
    {"gen1", [](Machine& /*machine*/, Gpu& gpu) { gpu.link.generation = 1; }},
    {"uplink_narrow", narrow_the_uplink},
    {"nvlink_down", take_down_a_link},
    {"all_nvlinks_down", take_down_all_links},
    {"fabric_failed", fail_the_fabric},
    {"no_peer_access", set<&Gpu::refuses_peers>},
    {"slow_to_peers", set<&Gpu::is_slow_to_peers>},
    {"slow_beside_others", set<&Gpu::is_slow_beside_others>},
    {"replays", set<&Gpu::has_replays>},
    {"bit_flip", set<&Gpu::flips_a_bit>},
    {"rare_bit_flip", set<&Gpu::flips_a_bit_rarely>},
    {"bit_flip_to_peers", set<&Gpu::flips_bits_to_peers>},
    {"slower", [](Machine& /*machine*/, Gpu& gpu) { gpu.speed *= 0.8; }},
    {"stall", set<&Gpu::stalls>},
    {"error", set<&Gpu::fails>},
    {"crash", set<&Gpu::crashes>},
    {"throttled", set<&Gpu::is_throttled>},
    {"lost", lose},
    {"missing",
     [](Machine& machine, Gpu& gpu) {
       require(gpu.nvlinks_to(to_nvswitch) > 0, "NVSwitch");
       std::erase_if(machine.gpus, [bus = gpu.bus](const Gpu& each) { return each.bus == bus; });
     }},
    {"hang", set<&Gpu::hangs>},
    {"hang_at_start", set<&Gpu::hangs_the_driver>},
    {"nvlink_errors", set<&Gpu::has_nvlink_errors>},
    {"ecc_errors", set<&Gpu::has_ecc_errors>},
    {"xid", set<&Gpu::raises_xid>},
    {"remap_pending", set<&Gpu::awaits_remapping>},
    {"needs_reset", set<&Gpu::needs_reset>},
    {"slow_network", set<&Gpu::has_slow_network>},
    {"slow_host",
     [](Machine& machine, Gpu& /*gpu*/) {
       for (Gpu& each : machine.gpus) {
         each.has_slow_network = true;
       }
     }},
    {"slow_path", set<&Gpu::has_slow_path>},
    {"port_down", set<&Gpu::is_port_down>},
    {"no_verbs", [](Machine& machine, Gpu& /*gpu*/) { machine.lacks_verbs = true; }},
    {"old_nccl", [](Machine& machine, Gpu& /*gpu*/) { machine.has_old_nccl = true; }},
    {"crash_across_hosts", set<&Gpu::crashes_across_hosts>},
    {"hang_across_hosts", set<&Gpu::hangs_across_hosts>},
    {"busy", [](Machine& /*machine*/, Gpu& gpu) { ++gpu.other_processes; }},
});

}  // namespace

Machine parse_machine(std::string_view description) {
  const auto words = split(description, ' ');
  Machine machine = healthy_machine(words.front());
  for (const std::string& word : std::span{words}.subspan(1)) {
    const auto fault_and_time = split(word, '+');
    const auto parts = split(fault_and_time.front(), ':');
    const Breakage fault = look_up(faults, "fault", parts.front());
    const auto place = parts.size() == 2 ? parse_unsigned(parts.back()) : std::nullopt;
    if (!place || *place >= machine.gpus.size()) {
      throw InputError(fmt::format("{} needs a GPU from 0 to {}, as in {}:0", in_quotes(word),
                                   machine.gpus.size() - 1, parts.front()));
    }
    if (fault_and_time.size() == 1) {
      fault(machine, machine.gpus[*place]);
      continue;
    }
    // Tried at once, so that one which does not fit is refused now.
    Machine later = machine;
    fault(later, later.gpus[*place]);
    const auto seconds = parse_span(fault_and_time.back());
    if (!seconds || later.gpus.size() != machine.gpus.size()) {
      throw InputError(
          fmt::format("{} cannot begin late; write it like slower:3+40s", in_quotes(word)));
    }
    machine.late_faults.push_back({.begin = fault, .gpu = *place, .seconds = *seconds});
  }
  return machine;
}

}  // namespace gpubench::simulator
