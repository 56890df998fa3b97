#pragma once

#include <algorithm>
#include <optional>
#include <vector>

namespace gpubench {

// Where a thread may run, and for how much of the time.
struct Cpus {
  std::vector<unsigned> numbers;
  // How many CPUs' time a control group allows the whole process; null if it has no limit.
  std::optional<double> quota;

  // How many threads can run without a pause, and at least one.
  [[nodiscard]] unsigned count() const {
    const auto all = static_cast<double>(numbers.size());
    return static_cast<unsigned>(std::max(1.0, std::min(all, quota.value_or(all))));
  }
};

// Seconds that only grow. What the system does not tell stays 0.
struct CpuTimes {
  // For which the thread ran.
  double running = 0;
  // For which it was ready to, but had no CPU.
  double waiting = 0;
  // For which the process was held back by its quota.
  double throttled = 0;
  // For which the process was stopped or frozen, or its machine paused.
  double paused = 0;
};

}  // namespace gpubench
