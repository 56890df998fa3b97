#include "analysis/offload/costs.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/size.hpp"

namespace gpubench {
namespace {

// With fewer there is no telling the fixed cost from the rate.
constexpr std::size_t fewest_sizes = 3;

[[noreturn]] void refuse(const std::string& device, const Case& work, const Result* unmeasured) {
  throw InputError(fmt::format(
      "the report lacks {} on {}{}{}; measure it with: gpubench run offload{}", case_name(work),
      device, work.benchmark == Benchmark::launch ? "" : " at three sizes or more",
      unmeasured == nullptr ? "" : " (" + unmeasured->status_text() + ")",
      device == "host:0" ? ", or give --cpu-seconds" : ""));
}

// `place` gives a result's point on the curve. `work` has no size.
template <class Place>
CostCurve curve_of(const Record& record, const std::string& device, const Case& work, Place place) {
  CostCurve curve;
  const Result* unmeasured = nullptr;
  for (const Result& result : record.results) {
    Case sized = work;
    sized.bytes = result.work ? result.work->bytes : 0;
    if (result.device != device || result.work != sized) {
      continue;
    }
    if (const auto figures = figures_of(result)) {
      const auto [bytes, seconds] = place(sized, *figures);
      curve.add(bytes, seconds, *figures);
    } else if (result.status == Status::failed) {
      throw InputError(
          fmt::format("{} {}; fix the machine, and measure again with: gpubench run offload",
                      result.title(), result.status_text()));
    } else {
      unmeasured = &result;
    }
  }
  if (curve.sizes() < (work.benchmark == Benchmark::launch ? 1 : fewest_sizes)) {
    refuse(device, work, unmeasured);
  }
  return curve;
}

std::pair<double, double> by_traffic(const Case& work, const Figures& figures) {
  return {static_cast<double>(traffic_bytes(work)), figures.seconds};
}

// The time of a pipeline's copies. The `duplex` figure is too good for it, since there the faster
// direction ends early and frees the link. Each direction's own figure is too bad, since the other
// then runs flat out. So this takes the mean of the two.
std::pair<double, double> in_step(const Case& work, const Figures& figures) {
  const auto bytes = static_cast<double>(work.bytes);
  const double slower = std::min(figures.extras.forward_gb_per_s.value_or(0),
                                 figures.extras.reverse_gb_per_s.value_or(0));
  return {bytes, slower > 0 ? (figures.seconds + (bytes / slower / 1e9)) / 2 : figures.seconds};
}

Case transfer(Benchmark benchmark, HostMemory memory) {
  return {.benchmark = benchmark,
          .memory = memory == HostMemory::pinned ? Memory::pinned : Memory::pageable,
          .method = memory == HostMemory::staged ? Method::staged : Method::api};
}

}  // namespace

double CostCurve::seconds(double bytes) const {
  if (bytes <= 0) {
    return 0;
  }
  const auto above = points_by_bytes_.lower_bound(bytes);
  if (above == points_by_bytes_.begin()) {
    return above->second.seconds;
  }
  const auto& [low_bytes, low] = *std::prev(above);
  if (above == points_by_bytes_.end()) {
    return low.seconds * bytes / low_bytes;
  }
  return std::lerp(low.seconds, above->second.seconds,
                   (bytes - low_bytes) / (above->first - low_bytes));
}

const Figures& CostCurve::figures_near(double bytes) const {
  return std::ranges::min_element(points_by_bytes_, {},
                                  [&](const auto& point) {
                                    return std::abs(std::log(point.first / std::max(bytes, 1.0)));
                                  })
      ->second.figures;
}

bool CostCurve::is_short_of(double bytes) const {
  return points_by_bytes_.rbegin()->first < std::min<double>(bytes, 256 * mib);
}

CostCurve kernel_costs_of(const Record& record, const std::string& device) {
  return curve_of(
      record, device,
      {.benchmark = Benchmark::square, .method = Method::tuned, .type = ElementType::f32},
      by_traffic);
}

DeviceCosts costs_of(const Record& record, const DeviceInfo& device) {
  using enum HostMemory;
  const std::string id = device.id();
  DeviceCosts costs;
  for (const HostMemory memory : {pinned, pageable, staged}) {
    costs.upload[memory] = curve_of(record, id, transfer(Benchmark::h2d, memory), by_traffic);
    costs.download[memory] = curve_of(record, id, transfer(Benchmark::d2h, memory), by_traffic);
  }
  costs.both_ways = curve_of(record, id, transfer(Benchmark::duplex, pinned), in_step);
  costs.kernel = kernel_costs_of(record, id);
  costs.launch_seconds = curve_of(record, id, {.benchmark = Benchmark::launch, .wait = Wait::each},
                                  [](const Case& /*work*/, const Figures& figures) {
                                    return std::pair{1.0, figures.seconds};
                                  })
                             .seconds(1);
  return costs;
}

}  // namespace gpubench
