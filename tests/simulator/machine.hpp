#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The one description from which the stand-ins for CUDA, NVML, sysfs and hwloc all answer.
namespace gpubench::simulator {

// Holds a description, such as "hgx-h100 x8:3": a machine's name, and its faults.
inline constexpr const char* machine_variable = "GPUBENCH_SIMULATED_MACHINE";
// In a cluster, the host's number.
inline constexpr const char* host_variable = "GPUBENCH_SIMULATED_HOST";

struct PcieLink {
  unsigned generation = 5;
  unsigned width = 16;

  [[nodiscard]] double gb_per_s() const;
};

struct Model {
  std::string name;
  // 90 is compute capability 9.0.
  int architecture = 90;
  std::uint64_t memory_gib = 80;
  int cache_mib = 50;
  unsigned memory_clock_mhz = 2619;
  int memory_bus_bits = 5120;
  unsigned clock_mhz = 1980;
  // Read plus written.
  double memory_gb_per_s = 2900;
  PcieLink link;
};

struct PcieSwitch {
  // Of the link to the root port: what both ends offer, and how it runs.
  PcieLink best;
  PcieLink uplink;
};

// The far end of an NVLink is one of these, or a place in the machine's list of GPUs.
inline constexpr int to_nvswitch = -1;
inline constexpr int link_down = -2;

enum class Fabric : std::uint8_t { none, ready, not_started, failed, degraded };

struct Gpu {
  Model model;
  unsigned bus = 0;
  unsigned numa_node = 0;
  std::optional<std::size_t> pcie_switch;
  // What the slot offers, and how the link runs.
  PcieLink slot;
  PcieLink link;
  std::vector<int> nvlinks;
  Fabric fabric = Fabric::none;
  // NVLinks to the CPU.
  unsigned c2c_links = 0;
  bool has_host_atomics = false;
  bool is_integrated = false;
  // The slices of one card follow each other, and have its address.
  bool is_mig = false;
  bool answers_nvml = true;
  unsigned other_processes = 0;
  // All its processes are clients of MPS. Some drivers list them beside its server, and some do
  // not.
  bool has_mps = false;
  bool lists_mps_clients = true;

  bool is_throttled = false;
  // The share of its usual speed that all its work has.
  double speed = 1;
  bool flips_a_bit = false;
  bool flips_a_bit_rarely = false;
  bool flips_bits_to_peers = false;
  // Its next large write takes seconds.
  bool stalls = false;
  // Its large work ends with an error, or ends the process.
  bool fails = false;
  bool crashes = false;
  bool has_replays = false;
  bool is_slow_to_peers = false;
  bool is_slow_beside_others = false;
  bool refuses_peers = false;
  bool is_lost = false;
  bool hangs = false;
  // Any process that can see it hangs in the driver's start.
  bool hangs_the_driver = false;
  bool has_nvlink_errors = false;
  bool has_ecc_errors = false;
  bool raises_xid = false;
  bool awaits_remapping = false;
  bool needs_reset = false;
  // Each GPU has a network card beside it.
  bool has_slow_network = false;
  // Its path is slow to another host's GPU that has this too.
  bool has_slow_path = false;
  bool is_port_down = false;
  // Its process dies, or hangs, in its first large collective across hosts.
  bool crashes_across_hosts = false;
  bool hangs_across_hosts = false;

  [[nodiscard]] std::string address() const;
  [[nodiscard]] unsigned nvlinks_to(int end) const;
};

struct Machine;
using Breakage = void (*)(Machine&, Gpu&);

// One that begins when a process has kept the machine under a soak's load for so long.
struct LateFault {
  Breakage begin = nullptr;
  std::size_t gpu = 0;
  double seconds = 0;
};

struct Machine {
  std::vector<LateFault> late_faults;
  std::vector<Gpu> gpus;
  std::vector<PcieSwitch> switches;
  unsigned numa_nodes = 1;
  // What one node's memory gives all its GPUs together, each way.
  double node_gb_per_s = 220;
  // The share of a link that a transfer to or from the host gets.
  double host_efficiency = 0.82;
  bool has_pcie_peer_access = true;
  // ACS redirects, and the IOMMU translates.
  bool has_acs = false;
  bool is_virtual = false;
  // Its GPUs seem to hang on the host bridge itself.
  bool hides_slots = false;
  // NCCL finds no library for the network cards, and uses sockets.
  bool lacks_verbs = false;
  bool has_old_nccl = false;

  [[nodiscard]] unsigned nvlinks_between(std::size_t one, std::size_t other) const;
  [[nodiscard]] bool has_peer_access(std::size_t from, std::size_t to) const;
};

// Both throw InputError, which lists what there is.
Machine healthy_machine(std::string_view name);
Machine parse_machine(std::string_view description);

}  // namespace gpubench::simulator
