#include "backends/host/thread_choice.hpp"

#include <limits>
#include <vector>

#include "base/statistics.hpp"

namespace gpubench {
namespace {

constexpr double trial_seconds = 0.002;
constexpr std::size_t most_runs = 200;
// Fewer threads must be faster by more than chance.
constexpr double least_gain = 1.05;
// Past that, still fewer will not win either.
constexpr double hopeless_loss = 1.5;

double usual_seconds(const std::function<double()>& run) {
  // It starts the threads, and moves the data to their caches.
  run();
  std::vector<double> times;
  double spent = 0;
  while (spent < trial_seconds && times.size() < most_runs) {
    spent += times.emplace_back(run());
  }
  return median(times);
}

}  // namespace

std::size_t fastest_thread_count(std::size_t most,
                                 const std::function<double(std::size_t threads)>& seconds_with) {
  std::size_t best = most;
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t threads = most; threads > 0 && most > 1; threads /= 2) {
    const double seconds = usual_seconds([&] { return seconds_with(threads); });
    if (least_gain * seconds < least) {
      best = threads;
      least = seconds;
    } else if (seconds > hopeless_loss * least) {
      break;
    }
  }
  return best;
}

}  // namespace gpubench
