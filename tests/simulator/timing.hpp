#pragma once

#include <map>
#include <span>
#include <tuple>

#include "simulator/machine.hpp"

namespace gpubench::simulator {

// An end of a route is this, or a place in the machine's list of GPUs.
inline constexpr int host = -1;

// Where data moves. From a GPU to itself, it stays in that GPU's memory.
struct Route {
  int from = host;
  int to = host;
  // Between GPUs, without going through the host's memory.
  bool is_direct = true;
  // To or from host memory on another NUMA node than the GPU's.
  bool is_far = false;

  auto operator<=>(const Route&) const = default;
};

// How long work takes. The rates are fixed for a job: its flows share each link equally.
class Timing {
 public:
  explicit Timing(const Machine& machine) : machine_(&machine) {}

  // From now on those flows run at once, and each byte stands for `scale` bytes. Work in a GPU's
  // memory has that share of it.
  void begin_job(std::span<const Route> flows, double scale, double memory_share = 1);

  [[nodiscard]] double seconds_to_move(const Route& route, std::size_t bytes) const;
  [[nodiscard]] double scale() const { return scale_; }
  // One dependent load.
  [[nodiscard]] double latency(const Route& route) const;

 private:
  enum class Kind : std::uint8_t { slot, uplink, numa_node, nvswitch_port, nvlinks };
  // With its owner, and the way in which it is crossed.
  using Link = std::tuple<Kind, std::size_t, int>;
  using Capacities = std::map<Link, double>;

  [[nodiscard]] Capacities links_to_host(std::size_t place, int way) const;
  [[nodiscard]] Capacities links_of(const Route& route) const;
  [[nodiscard]] double efficiency_of(const Route& route) const;
  [[nodiscard]] bool is_on_nvlink(const Route& route) const;
  [[nodiscard]] const Gpu& gpu(int end) const {
    return machine_->gpus.at(static_cast<std::size_t>(end));
  }

  const Machine* machine_;
  std::map<Link, unsigned> users_;
  std::size_t peer_flows_ = 0;
  double scale_ = 1;
  double memory_share_ = 1;
};

}  // namespace gpubench::simulator
