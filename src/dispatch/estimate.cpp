#include "dispatch/estimate.hpp"

#include <fmt/format.h>

#include <cmath>

namespace gpubench {
namespace {

double usual_bytes_per_second(const Case& work, DeviceKind kind) {
  if (kind == DeviceKind::cpu) {
    return work.method == Method::naive ? 10e9 : 25e9;
  }
  if (has_peer(work)) {
    return 50e9;
  }
  if (!has_host_buffer(work)) {
    return work.method == Method::naive ? 200e9 : 1500e9;
  }
  return work.memory == Memory::pageable ? 9e9 : 30e9;
}

double estimated_seconds(const Case& work, DeviceKind kind) {
  constexpr double fewest_operations = 8;
  constexpr double usual_sampling_seconds = 0.08;
  // Allocating, filling and checking.
  constexpr double host_setup_bytes_per_second = 2.5e9;
  constexpr double gpu_setup_bytes_per_second = 15e9;

  const double operation =
      static_cast<double>(traffic_bytes(work)) / usual_bytes_per_second(work, kind);
  const Footprint buffers = footprint(work);
  return std::max(usual_sampling_seconds, fewest_operations * operation) +
         (static_cast<double>(buffers.host_bytes) / host_setup_bytes_per_second) +
         (static_cast<double>(buffers.device_bytes) /
          (kind == DeviceKind::cpu ? host_setup_bytes_per_second : gpu_setup_bytes_per_second));
}

}  // namespace

double estimated_seconds(const Plan& plan, const PlannedJob& planned) {
  double seconds = 0;
  for (const Flow& flow : planned.job.flows) {
    seconds += estimated_seconds(flow.work, plan.device(planned.device_ids[flow.device]).kind);
  }
  return seconds;
}

double estimated_seconds(const Plan& plan) {
  double round = 0;
  for (const DeviceInfo& device : plan.devices) {
    round += device.kind == DeviceKind::cpu ? 0.15 : 0.5;
  }
  for (const PlannedJob& job : plan.jobs) {
    round += estimated_seconds(plan, job);
  }
  return round * plan.rounds;
}

std::string estimate_text(double seconds) {
  return seconds < 120 ? fmt::format("{:.0f} s", std::max(1.0, std::ceil(seconds)))
                       : fmt::format("{:.0f} min", seconds / 60);
}

}  // namespace gpubench
