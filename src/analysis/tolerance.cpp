#include "analysis/tolerance.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "base/size.hpp"

namespace gpubench {
namespace {

constexpr double on_the_device = 3;
// One dead NVLink of 18 should cost 5.6%.
constexpr double across_nvlink = 3;
constexpr double across_a_link = 8;
// A network's switches carry other jobs' traffic too.
constexpr double across_hosts = 15;
constexpr double for_a_latency = 15;
constexpr double through_the_cpu = 20;
// Healthy GPUs that shared a link have been seen to get 34 GB/s of it beside one that got 50.
constexpr double for_a_share_of_a_link = 35;

// Below these sizes the cost of the call is a good part of the time.
constexpr std::uint64_t small_across_a_link = 4 * mib;
constexpr std::uint64_t small_on_the_device = 32 * mib;
constexpr std::uint64_t small_across_nvlink = 64 * mib;

constexpr double large_tolerances = 3;

}  // namespace

double default_tolerance(const std::optional<Case>& work, DeviceKind kind, bool is_on_nvlink) {
  if (work && work->pattern != PeerPattern::pair && work->pattern != PeerPattern::ring) {
    return for_a_share_of_a_link;
  }
  if (!work || kind == DeviceKind::cpu || work->memory == Memory::pageable ||
      hands_over_each_piece(*work)) {
    return through_the_cpu;
  }
  if (work->hosts > 1) {
    return across_hosts;
  }
  const bool is_remote = crosses_a_link(*work);
  if (traffic_bytes(*work) == 0 ||
      work->bytes / work->queues < (is_remote ? small_across_a_link : small_on_the_device)) {
    return for_a_latency;
  }
  if (is_on_nvlink && work->bytes >= small_across_nvlink && !runs_at_once(*work)) {
    return across_nvlink;
  }
  return is_remote ? across_a_link : on_the_device;
}

bool Tolerance::is_unshared() const {
  return !chosen_percent && usual_percent <= std::max(on_the_device, across_nvlink);
}

Tolerance Tolerances::of(const Result& row, const Node& node) const {
  return of(row.work, node.record().device(row.device).kind, node.is_on_nvlink(row));
}

Tolerance Tolerances::of(const std::optional<Case>& work, DeviceKind kind,
                         bool is_on_nvlink) const {
  const auto own = work ? by_benchmark.find(work->benchmark) : by_benchmark.end();
  return {.usual_percent = default_tolerance(work, kind, is_on_nvlink),
          .chosen_percent = own != by_benchmark.end() ? own->second : for_all};
}

Tolerances parse_tolerances(std::span<const std::string> flags) {
  Tolerances tolerances;
  for (const std::string& flag : flags) {
    const auto parts = split(flag, '=');
    std::string_view number = trim(parts.back());
    number.remove_suffix(number.ends_with('%') ? 1 : 0);
    const auto percent = parse_number(number);
    if (!percent || *percent < 0 || parts.size() > 2) {
      throw InputError(fmt::format(
          "give a percentage from 0 up, like 5 or 2.5, or one benchmark's, like p2p=3, not {}",
          in_quotes(flag)));
    }
    if (parts.size() == 1) {
      tolerances.for_all = percent;
    } else {
      tolerances.by_benchmark[parse_benchmark(parts.front())] = *percent;
    }
  }
  return tolerances;
}

double log_slowdown(double percent) {
  return percent < 100 ? -std::log1p(-percent / 100) : std::numeric_limits<double>::infinity();
}

double large_slowdown(double tolerance_percent) {
  return std::max(log_slowdown(tolerance_percent),
                  std::min(log_slowdown(large_tolerances * tolerance_percent),
                           std::log(near_half_speed_factor)));
}

double speed_change_percent(double log_growth) {
  // Adding 0 turns -0 into 0.
  return (100 * std::expm1(-log_growth)) + 0.0;
}

}  // namespace gpubench
