#include "dispatch/estimate.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "dispatch/turns.hpp"

namespace gpubench {
namespace {

double usual_bytes_per_second(const Case& work, DeviceKind kind) {
  if (kind == DeviceKind::cpu) {
    return work.method == Method::naive ? 10e9 : 25e9;
  }
  if (has_peer(work) || is_collective(work)) {
    return 50e9;
  }
  if (!has_host_buffer(work)) {
    return work.method == Method::naive ? 200e9 : 1500e9;
  }
  return work.memory == Memory::pageable ? 9e9 : 40e9;
}

// Warming up takes about two, and sampling from five to fourteen.
constexpr double usual_batches = 11;
constexpr double fewest_operations = 7;

double estimated_seconds(const Case& work, DeviceKind kind, double batch_seconds) {
  // Filling and checking.
  constexpr double cpu_bytes_per_second = 3e9;
  constexpr double host_bytes_per_second = 15e9;
  constexpr double gpu_bytes_per_second = 200e9;
  constexpr double call_seconds = 2.5e-6;

  const bool is_cpu = kind == DeviceKind::cpu;
  const std::uint64_t calls = hands_over_each_piece(work) && !is_cpu ? work.bytes / work.piece : 0;
  const double operation =
      (static_cast<double>(traffic_bytes(work)) / usual_bytes_per_second(work, kind)) +
      (static_cast<double>(calls) * call_seconds);
  // A CPU takes as long to check a sample's last operation as to do it.
  const double sampling = std::max(usual_batches * batch_seconds, fewest_operations * operation) +
                          (is_cpu ? fewest_operations * operation : 0);
  const Footprint buffers = footprint(work);
  return (sampling * (is_duplex(work) ? 1.7 : 1)) +
         (static_cast<double>(buffers.host_bytes) /
          (is_cpu ? cpu_bytes_per_second : host_bytes_per_second)) +
         (static_cast<double>(buffers.device_bytes) /
          (is_cpu ? cpu_bytes_per_second : gpu_bytes_per_second));
}

// A runner's start and exit, its devices' contexts, and pinning the most that a job needs.
double seconds_to_set_up_a_round(const Plan& plan) {
  constexpr double runner_seconds = 0.1;
  constexpr double context_seconds = 0.2;
  constexpr double pinned_bytes_per_second = 1.6e9;

  std::map<std::string, std::uint64_t> pinned_by_backend;
  for (const PlannedJob& planned : plan.jobs) {
    std::uint64_t pinned = 0;
    for (const Flow& flow : planned.job.flows) {
      pinned += flow.work.memory == Memory::pageable ? 0 : footprint(flow.work).host_bytes;
    }
    pinned_by_backend[planned.backend] = std::max(pinned_by_backend[planned.backend], pinned);
  }
  double seconds = 0;
  for (const auto& [backend, pinned] : pinned_by_backend) {
    seconds += runner_seconds + (static_cast<double>(pinned) / pinned_bytes_per_second);
  }
  for (const DeviceInfo& device : plan.devices) {
    seconds += device.kind == DeviceKind::cpu ? 0 : context_seconds;
  }
  return seconds;
}

}  // namespace

double estimated_seconds(const Plan& plan, const PlannedJob& planned) {
  double seconds = 0;
  for (const Flow& flow : planned.job.flows) {
    const DeviceKind kind = plan.device(planned.device_ids[flow.device]).kind;
    seconds = std::max(seconds, estimated_seconds(flow.work, kind, plan.batch_seconds));
  }
  return seconds;
}

double estimated_seconds(const Plan& plan) {
  double round = seconds_to_set_up_a_round(plan);
  for (const Turn& turn : turns_of(plan, plan.jobs)) {
    round += estimated_seconds(plan, plan.jobs[turn.front()]);
  }
  return round * plan.rounds;
}

std::string estimate_text(double seconds) {
  return seconds < 120 ? fmt::format("{:.0f} s", std::max(1.0, std::ceil(seconds)))
                       : fmt::format("{:.0f} min", seconds / 60);
}

}  // namespace gpubench
