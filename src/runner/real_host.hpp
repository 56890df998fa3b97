#pragma once

#include "machine/card_probe.hpp"
#include "machine/cpus.hpp"
#include "machine/pause_clock.hpp"
#include "machine/system_files.hpp"
#include "machine/topology.hpp"
#include "measure/host.hpp"
#include "model/discovery.hpp"

namespace gpubench {

// The machine that the runner is on.
class RealHost : public Host {
 public:
  // `topology` may be null.
  RealHost(std::vector<DeviceInfo> devices, std::unique_ptr<Topology> topology);

  // With the facts that the machine adds.
  [[nodiscard]] const std::vector<DeviceInfo>& devices() const { return devices_; }

  // With those devices, and the NUMA nodes.
  [[nodiscard]] Discovery with_facts(Discovery discovery) const;

  // Since the discovery, or the last call. No other thread may read a device meanwhile.
  Facts read_errors(std::size_t device) { return probe_.read_errors(devices_.at(device)); }
  [[nodiscard]] Facts read_nvlinks(std::size_t device) const {
    return probe_.read_nvlinks(devices_.at(device));
  }

  [[nodiscard]] std::vector<unsigned> numa_nodes() const override;
  Cpus cpus() override;
  CpuTimes cpu_times() override;
  std::optional<std::uint64_t> free_memory_bytes() override;
  Binding bind(const std::string& numa, std::size_t device, bool this_thread_only) override;
  bool can_read(std::size_t device) override;
  bool reaches_peers_by_pcie(std::size_t device) override;
  Facts read_under_load(std::size_t device, bool load_crosses_the_link) override;
  std::vector<unsigned> nodes_of(std::span<const std::byte> bytes) override;

 private:
  [[nodiscard]] unsigned node_named(const std::string& number) const;

  std::vector<DeviceInfo> devices_;
  std::unique_ptr<Topology> topology_;
  SystemFiles files_;
  CardProbe probe_;
  CpuQuota quota_{files_};
  // Started with the first case, so that a runner which only lists devices needs no thread.
  std::once_flag pauses_started_;
  std::optional<PauseClock> pauses_;
};

}  // namespace gpubench
