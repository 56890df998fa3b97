#include "measure/starvation.hpp"

#include <utility>

namespace gpubench {
namespace {

// A quiet host takes up to about 2% for its own tasks, and the device works on meanwhile.
constexpr double tolerated_share = 0.05;
// Several threads also wait for each other.
constexpr double tolerated_share_of_several = 0.25;

const char* reason_for(Starvation cause) {
  switch (cause) {
    case Starvation::paused:
      return "the runner was kept off the CPU: it was stopped or frozen again and again; measure "
             "when nothing suspends the job or its virtual machine";
    case Starvation::throttled:
      return "the runner was kept off the CPU: its cgroup's CPU quota held it back; raise the "
             "job's or the container's CPU limit";
    case Starvation::crowded_out:
      break;
  }
  return "the runner was kept off the CPU: other threads ran in its place; give the job more "
         "CPUs, or measure when the host is idle";
}

}  // namespace

Starved::Starved(Starvation cause) : std::runtime_error(reason_for(cause)) {}

void TimeSpent::add(const TimeSpent& more) {
  wall += more.wall;
  cpu = {.running = cpu.running + more.cpu.running,
         .waiting = cpu.waiting + more.cpu.waiting,
         .throttled = cpu.throttled + more.cpu.throttled,
         .paused = cpu.paused + more.cpu.paused};
}

std::optional<Starvation> TimeSpent::starvation(CpuUse use) const {
  // On a CPU, the thread waits behind the very work that it measures.
  const double waiting = use == CpuUse::is_the_device ? 0 : cpu.waiting;
  // Linux counts throttled time as waiting too. And whatever befell the process's other threads,
  // this one lost nothing while it ran.
  const double lost = std::min(cpu.paused + std::max(cpu.throttled, waiting), wall - cpu.running);
  if (lost <= wall * (use == CpuUse::one_thread ? tolerated_share : tolerated_share_of_several)) {
    return std::nullopt;
  }
  if (2 * cpu.throttled >= lost) {
    return Starvation::throttled;
  }
  return cpu.paused >= waiting ? Starvation::paused : Starvation::crowded_out;
}

TimeSpent CpuWatch::lap() {
  const TimeSpent before = std::exchange(last_, read());
  return {.wall = last_.wall - before.wall,
          .cpu = {.running = last_.cpu.running - before.cpu.running,
                  .waiting = last_.cpu.waiting - before.cpu.waiting,
                  .throttled = last_.cpu.throttled - before.cpu.throttled,
                  .paused = last_.cpu.paused - before.cpu.paused}};
}

TimeSpent CpuWatch::read() const {
  const CpuTimes cpu = host_->cpu_times();
  return {.wall = host_->now(), .cpu = cpu};
}

}  // namespace gpubench
