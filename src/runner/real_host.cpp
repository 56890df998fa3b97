#include "runner/real_host.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "device/errors.hpp"
#include "machine/memory.hpp"

namespace gpubench {

std::vector<unsigned> RealHost::numa_nodes() const {
  return topology_ ? topology_->nodes() : std::vector<unsigned>{};
}

std::optional<std::uint64_t> RealHost::free_memory_bytes() {
  return gpubench::free_memory_bytes(files_);
}

std::optional<std::string> RealHost::bind(const std::string& numa, std::size_t device,
                                          bool this_thread_only) {
  const DeviceInfo& info = devices_.at(device);
  // A CPU is as near to one node as to another.
  const bool is_anywhere = numa == "any" || (numa == "near" && info.kind == DeviceKind::cpu);
  if (!topology_) {
    constexpr const char* no_hwloc = "NUMA needs hwloc; install libhwloc-dev and build again";
    if (!is_anywhere && numa != "near") {
      throw Unsupported(no_hwloc);
    }
    return is_anywhere ? std::nullopt : std::optional{no_hwloc};
  }
  const std::vector<unsigned> nodes = topology_->nodes();
  if (is_anywhere || (numa == "near" && nodes.size() == 1)) {
    return topology_->bind({}, this_thread_only);
  }
  if (numa == "near") {
    const auto near = topology_->nodes_near(info.pci.value_or(""));
    auto refused = topology_->bind(near, this_thread_only);
    if (near.empty()) {
      return "the machine does not tell which node is near the device; try --numa each";
    }
    return refused;
  }
  const auto node = std::ranges::find(nodes, parse_unsigned(numa));
  if (node == nodes.end()) {
    throw Unsupported(
        fmt::format("there is no NUMA node {}; this process has {}", numa, fmt::join(nodes, ", ")));
  }
  return topology_->bind(std::span{node, 1}, this_thread_only);
}

std::vector<unsigned> RealHost::nodes_of(std::span<const std::byte> bytes) {
  return topology_ ? topology_->nodes_of(bytes) : std::vector<unsigned>{};
}

}  // namespace gpubench
