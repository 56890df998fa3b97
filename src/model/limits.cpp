#include "model/limits.hpp"

#include <fmt/format.h>

#include "base/statistics.hpp"

namespace gpubench {
namespace {

// With smaller buffers the cache serves too much of the traffic for the memory to be the limit.
constexpr std::uint64_t least_buffers_per_cache = 4;
// Leaves room for a card whose clock or bus is reported a little low.
constexpr double impossible_factor = 1.25;

bool goes_both_ways(const Case& work) {
  return overlaps_transfers(work) || work.method == Method::zero_copy ||
         work.benchmark == Benchmark::p2p_duplex;
}

}  // namespace

std::optional<double> limit_gb_per_s(const Case& work, const DeviceInfo& device) {
  if (traffic_bytes(work) == 0 || has_peer(work) || is_collective(work) || device.is_mig_slice() ||
      work.benchmark == Benchmark::reread) {
    return std::nullopt;
  }
  if (!has_host_buffer(work)) {
    const bool outgrows_cache =
        device.cache_bytes &&
        working_set(work).device_bytes >= least_buffers_per_cache * *device.cache_bytes;
    return outgrows_cache && device.facts.memory_limit_gb_per_s > 0.0
               ? device.facts.memory_limit_gb_per_s
               : std::nullopt;
  }
  const auto link = device.facts.path_limit_gb_per_s();
  return link && goes_both_ways(work) ? 2 * *link : link;
}

Connection connection_of(const Result& result, const std::vector<DeviceInfo>& devices) {
  return connection_between(find_device(devices, result.device),
                            find_device(devices, result.peer.value()),
                            result.extras.direct_peer_access != false);
}

std::optional<double> limit_gb_per_s(const Result& result, const std::vector<DeviceInfo>& devices) {
  if (!result.work || result.traffic() == 0) {
    return std::nullopt;
  }
  if (!result.peer) {
    return limit_gb_per_s(*result.work, find_device(devices, result.device));
  }
  const Connection connection = connection_of(result, devices);
  if (!connection.limit_gb_per_s) {
    return std::nullopt;
  }
  const double limit = *connection.limit_gb_per_s * (goes_both_ways(*result.work) ? 2 : 1);
  // A copy that outruns PCIe has taken an NVLink which the driver does not show.
  const auto figures = figures_of(result);
  return !connection.is_nvlink() && figures && figures->gb_per_s > limit ? std::nullopt
                                                                         : std::optional{limit};
}

std::optional<double> percent_of_limit(const Result& result,
                                       const std::vector<DeviceInfo>& devices) {
  const auto limit = limit_gb_per_s(result, devices);
  const auto figures = limit ? figures_of(result) : std::nullopt;
  if (!limit || !figures || !figures->gb_per_s) {
    return std::nullopt;
  }
  return 100 * *figures->gb_per_s / *limit;
}

bool outruns_its_path(const Outcome& round, const Case& work, const DeviceInfo& device) {
  const PciHop* const hop = device.facts.narrowest_hop();
  if (hop == nullptr || !has_host_buffer(work) || kernel_touches_host(work)) {
    return false;
  }
  return gb_per_s(work.bytes, median(round.samples)) > hop->gb_per_s();
}

double cached_share(const Case& work, const DeviceInfo& device) {
  // The copy engines go past the cache on their way to the host, but a kernel may not.
  if (has_host_buffer(work) && !kernel_touches_host(work)) {
    return 0;
  }
  // However large the buffer, one thread may find in the cache what another has just read.
  if (work.benchmark == Benchmark::reread) {
    return 1;
  }
  const Footprint buffers = working_set(work);
  const std::uint64_t bytes = has_host_buffer(work) ? buffers.host_bytes : buffers.device_bytes;
  return device.cache_bytes && bytes > 0
             ? static_cast<double>(*device.cache_bytes) / static_cast<double>(bytes)
             : 1;
}

std::optional<std::string> why_impossible(const Outcome& round, const Case& work,
                                          const DeviceInfo& device) {
  // Without direct access, a copy to a peer goes through the host.
  const bool is_link = has_host_buffer(work) || round.extras.direct_peer_access == false;
  const double cached = is_link && has_peer(work) ? 0 : cached_share(work, device);
  const double limit =
      (is_link ? device.facts.card_limit_gb_per_s() : device.facts.memory_limit_gb_per_s)
          .value_or(0);
  if (limit <= 0) {
    return std::nullopt;
  }
  const std::array<std::pair<std::optional<double>, double>, 3> figures_and_limits{
      {{gb_per_s(traffic_bytes(work), median(round.samples)),
        is_link && goes_both_ways(work) ? 2 * limit : limit},
       {round.extras.forward_gb_per_s, limit},
       {round.extras.reverse_gb_per_s, limit}}};
  for (const auto& [figure, most] : figures_and_limits) {
    if (figure && *figure * (1 - cached) > impossible_factor * most) {
      return fmt::format(
          "{:.1f} GB/s is impossible, at {:.1f} times the {:.1f} that the card's {} allows: the "
          "work was not all done, or the clock is wrong; check the driver, and whatever stands "
          "between it and gpubench (LD_PRELOAD, a virtual GPU)",
          *figure, *figure / most, most, is_link ? "link" : "memory");
    }
  }
  return std::nullopt;
}

}  // namespace gpubench
