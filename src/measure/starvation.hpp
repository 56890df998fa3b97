#pragma once

#include <optional>
#include <stdexcept>

#include "measure/host.hpp"

namespace gpubench {

// Why the measuring threads were kept off the CPU. A thread that is off it queues work late, or
// sees its end late, and a healthy device looks slow.
enum class Starvation : std::uint8_t { paused, throttled, crowded_out };

// No figure can be had, and the device is not to blame.
class Starved : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  explicit Starved(Starvation cause);
};

// What the measured work itself asks of the host's CPUs.
enum class CpuUse : std::uint8_t { one_thread, several_threads, is_the_device };

// What became of a span of time, for one thread.
struct TimeSpent {
  double wall = 0;
  CpuTimes cpu;

  void add(const TimeSpent& more);
  // Null if the thread lost too little to spoil a figure.
  [[nodiscard]] std::optional<Starvation> starvation(CpuUse use) const;
};

// For the thread that makes it.
class CpuWatch {
 public:
  explicit CpuWatch(Host& host) : host_(&host), last_(read()) {}

  // Since the last call, or the start.
  TimeSpent lap();

 private:
  [[nodiscard]] TimeSpent read() const;

  Host* host_;
  TimeSpent last_;
};

}  // namespace gpubench
