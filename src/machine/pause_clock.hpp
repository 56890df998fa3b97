#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace gpubench {

// Adds up the time for which the whole process stood still: stopped by a signal or a debugger,
// frozen with its container, or paused with its virtual machine. Linux keeps no such count, so a
// thread sleeps for short spans, and notes by how much it oversleeps.
class PauseClock {
 public:
  // Up to the moment of the call.
  double seconds();

 private:
  using Time = std::chrono::steady_clock::time_point;

  void watch(const std::stop_token& stop);

  std::mutex state_;
  std::condition_variable has_woken_;
  Time due_ = std::chrono::steady_clock::now();
  double seconds_ = 0;
  std::jthread watcher_{[this](const std::stop_token& stop) { watch(stop); }};
};

}  // namespace gpubench
