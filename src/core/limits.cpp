#include "core/limits.hpp"

namespace gpubench {
namespace {

// With smaller buffers the cache serves too much of the traffic for the memory to be the limit.
constexpr std::uint64_t least_buffers_per_cache = 4;

}  // namespace

std::optional<double> limit_gb_per_s(const Case& work, const DeviceInfo& device) {
  if (traffic_bytes(work) == 0 || has_peer(work) || device.is_mig_slice()) {
    return std::nullopt;
  }
  if (!has_host_buffer(work)) {
    const bool outgrows_cache =
        device.cache_bytes &&
        footprint(work).device_bytes >= least_buffers_per_cache * *device.cache_bytes;
    return outgrows_cache && device.facts.memory_limit_gb_per_s > 0.0
               ? device.facts.memory_limit_gb_per_s
               : std::nullopt;
  }
  const auto link = device.facts.link_limit_gb_per_s();
  const bool goes_both_ways = overlaps_transfers(work) || work.method == Method::zero_copy;
  return link && goes_both_ways ? 2 * *link : link;
}

std::optional<double> percent_of_limit(const Result& result, const DeviceInfo& device) {
  const auto limit = limit_gb_per_s(result.work, device);
  const auto figures = limit ? figures_of(result) : std::nullopt;
  if (!limit || !figures || !figures->gb_per_s) {
    return device.facts == Facts{} ? result.saved.percent_of_limit : std::nullopt;
  }
  return 100 * *figures->gb_per_s / *limit;
}

}  // namespace gpubench
