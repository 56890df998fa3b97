#include "measure/overlap.hpp"

#include <atomic>

#include "base/stopwatch.hpp"
#include "device/thread_pool.hpp"

namespace gpubench {

std::vector<LaneResult> sample_together(std::span<const Lane> lanes, double warm_up_seconds,
                                        Pace pace) {
  std::vector<LaneResult> results(lanes.size());
  std::atomic<std::size_t> running = 0;
  std::atomic<std::size_t> satisfied = 0;
  std::atomic<bool> is_over = false;

  const auto sample = [&](const Lane& lane, LaneResult& result) {
    lane.enter();
    ++running;
    // Untimed, and at least once, so that the last lane to arrive has work under way by then.
    const Stopwatch warming;
    for (bool is_warm = false; !is_warm && !is_over;
         is_warm = running == lanes.size() && warming.seconds() >= warm_up_seconds) {
      lane.time_batch(lane.operations);
    }
    const Stopwatch window;
    for (bool has_enough = false; !is_over;) {
      const BatchTime time = lane.time_batch(lane.operations);
      if (is_over) {
        return;
      }
      result.samples.push_back(time.measured / static_cast<double>(lane.operations));
      const double elapsed = window.seconds();
      result.operations_per_second =
          static_cast<double>(result.samples.size() * lane.operations) / elapsed;
      if (!has_enough && are_enough(result.samples, elapsed, pace)) {
        has_enough = true;
        if (++satisfied == lanes.size()) {
          is_over = true;
        }
      }
    }
  };
  ThreadPool(static_cast<unsigned>(lanes.size())).run(lanes.size(), [&](std::size_t index) {
    try {
      sample(lanes[index], results[index]);
    } catch (...) {
      results[index].error = std::current_exception();
      is_over = true;
    }
  });
  return results;
}

}  // namespace gpubench
