#include "simulator/timing.hpp"

#include <algorithm>
#include <limits>

namespace gpubench::simulator {
namespace {

constexpr int upwards = -1;
constexpr int downwards = -2;

constexpr double nvlink_gb_per_s = 25;
constexpr double c2c_gb_per_s = 44.712;

bool is_between_gpus(const Route& route) {
  return route.from != host && route.to != host && route.from != route.to;
}

}  // namespace

void Timing::begin_job(std::span<const Route> flows, double scale, double memory_share) {
  scale_ = scale;
  memory_share_ = memory_share;
  peer_flows_ = static_cast<std::size_t>(std::ranges::count_if(flows, is_between_gpus));
  users_.clear();
  for (const Route& flow : flows) {
    for (const auto& [link, capacity] : links_of(flow)) {
      ++users_[link];
    }
  }
}

bool Timing::is_on_nvlink(const Route& route) const {
  return is_between_gpus(route) && route.is_direct &&
         machine_->nvlinks_between(static_cast<std::size_t>(route.from),
                                   static_cast<std::size_t>(route.to)) > 0;
}

Timing::Capacities Timing::links_to_host(std::size_t place, int way) const {
  const Gpu& card = machine_->gpus.at(place);
  Capacities links{{{Kind::slot, place, way},
                    card.c2c_links > 0 ? card.c2c_links * c2c_gb_per_s : card.link.gb_per_s()},
                   {{Kind::numa_node, card.numa_node, way}, machine_->node_gb_per_s}};
  if (card.pcie_switch) {
    links[{Kind::uplink, *card.pcie_switch, way}] =
        machine_->switches.at(*card.pcie_switch).uplink.gb_per_s();
  }
  return links;
}

Timing::Capacities Timing::links_of(const Route& route) const {
  const auto from = static_cast<std::size_t>(route.from);
  const auto to = static_cast<std::size_t>(route.to);
  if (route.from == route.to) {
    return {};
  }
  if (!is_between_gpus(route)) {
    return route.from == host ? links_to_host(to, downwards) : links_to_host(from, upwards);
  }
  const Gpu& source = gpu(route.from);
  const Gpu& destination = gpu(route.to);
  if (is_on_nvlink(route) && source.nvlinks_to(to_nvswitch) == 0) {
    return {{{Kind::nvlinks, from, route.to}, source.nvlinks_to(route.to) * nvlink_gb_per_s}};
  }
  if (is_on_nvlink(route)) {
    return {
        {{Kind::nvswitch_port, from, upwards}, source.nvlinks_to(to_nvswitch) * nvlink_gb_per_s},
        {{Kind::nvswitch_port, to, downwards},
         destination.nvlinks_to(to_nvswitch) * nvlink_gb_per_s}};
  }
  Capacities links = links_to_host(from, upwards);
  links.merge(links_to_host(to, downwards));
  if (route.is_direct && !machine_->has_acs && source.pcie_switch &&
      source.pcie_switch == destination.pcie_switch) {
    std::erase_if(links, [](const auto& link) { return std::get<Kind>(link.first) != Kind::slot; });
  }
  return links;
}

double Timing::efficiency_of(const Route& route) const {
  if (!is_between_gpus(route)) {
    return machine_->host_efficiency * (route.is_far ? 0.6 : 1);
  }
  const Gpu& source = gpu(route.from);
  const Gpu& destination = gpu(route.to);
  const bool is_slow = source.is_slow_to_peers || destination.is_slow_to_peers;
  const bool is_crowded_out = source.is_slow_beside_others && peer_flows_ > 1;
  const double on_pcie =
      (route.is_direct ? 0.84 : 0.5) * (source.numa_node == destination.numa_node ? 1 : 0.8);
  return (is_on_nvlink(route) ? 0.83 : on_pcie) * (is_slow || is_crowded_out ? 0.1 : 1);
}

double Timing::seconds_to_move(const Route& route, std::size_t bytes) const {
  const auto speed_of = [&](int end) { return end == host ? 1 : gpu(end).speed; };
  const double gigabytes = static_cast<double>(bytes) * scale_ / 1e9 /
                           std::min(speed_of(route.from), speed_of(route.to));
  if (route.from == route.to) {
    if (route.from == host) {
      return 0;
    }
    const Gpu& card = gpu(route.from);
    return gigabytes / (card.model.memory_gb_per_s * memory_share_) * (card.is_throttled ? 2 : 1);
  }
  double rate = std::numeric_limits<double>::infinity();
  for (const auto& [link, capacity] : links_of(route)) {
    rate = std::min(rate, capacity / (users_.contains(link) ? users_.at(link) : 1));
  }
  return gigabytes / (rate * efficiency_of(route));
}

double Timing::latency(const Route& route) const {
  if (route.from == route.to) {
    return 350e-9;
  }
  return is_on_nvlink(route) ? 800e-9 : 1200e-9;
}

}  // namespace gpubench::simulator
