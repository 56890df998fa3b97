#include "machine/pause_clock.hpp"

#include <sys/resource.h>

#include <utility>

#include "machine/cpus.hpp"

namespace gpubench {
namespace {

constexpr std::chrono::milliseconds sleep_span{2};
// A timer and an idle CPU need about 0.1 ms to wake a thread, and more in a crowded virtual
// machine.
constexpr std::chrono::duration<double> usual_lateness = std::chrono::milliseconds{1};

long sleeps_of_this_thread() {
  rusage usage{};
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-union-access): the C library's
  return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : 0;
}

}  // namespace

double PauseClock::seconds() {
  const Time now = std::chrono::steady_clock::now();
  std::unique_lock lock(state_);
  // After a pause, the caller may well be running again before the watcher is.
  has_woken_.wait(lock, [&] { return now <= due_ + usual_lateness; });
  return seconds_;
}

void PauseClock::watch(const std::stop_token& stop) {
  for (double waited = seconds_waiting_for_a_cpu(); !stop.stop_requested();) {
    const long sleeps = sleeps_of_this_thread();
    std::this_thread::sleep_until(due_);
    // Stopping a thread wakes it, so a pause too short to make it late shows as a second sleep.
    // Its length is not known, and the whole span counts.
    const bool was_interrupted = sleeps_of_this_thread() - sleeps > 1;
    const Time now = std::chrono::steady_clock::now();
    // Waiting behind other threads is no pause: those may be the ones that are measured.
    const double waited_before = std::exchange(waited, seconds_waiting_for_a_cpu());
    const double late =
        std::chrono::duration<double>(now - due_).count() - (waited - waited_before);

    const std::scoped_lock lock(state_);
    seconds_ += late > usual_lateness.count() ? late : 0;
    seconds_ += was_interrupted ? std::chrono::duration<double>(sleep_span).count() : 0;
    due_ = now + sleep_span;
    has_woken_.notify_all();
  }
}

}  // namespace gpubench
