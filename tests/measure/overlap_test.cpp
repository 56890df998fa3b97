#include "measure/overlap.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

namespace gpubench::test {
namespace {

using namespace std::chrono_literals;

// Two lanes on one link: a batch takes 2 s while the other lane is there, and 1 s when alone.
TEST(Overlap, KeepsOnlySamplesTakenWhileAllLanesRun) {
  std::atomic<bool> late_lane_has_come = false;
  const auto batch = [&](auto real_time) {
    return [&, real_time](std::size_t /*operations*/) {
      const double seconds = late_lane_has_come ? 2 : 1;
      std::this_thread::sleep_for(real_time);
      return BatchTime{.measured = seconds, .wall = seconds};
    };
  };
  const auto come_late = [&] {
    std::this_thread::sleep_for(30ms);
    late_lane_has_come = true;
  };
  const std::array lanes{Lane{.enter = [] {}, .time_batch = batch(1ms), .operations = 4},
                         Lane{.enter = come_late, .time_batch = batch(10ms), .operations = 4}};
  for (const LaneResult& result : sample_together(lanes, 0)) {
    EXPECT_THAT(result.samples, testing::Each(0.5));
    EXPECT_GE(result.samples.size(), 5);
  }
}

TEST(Overlap, ALaneThatFailsEndsTheOthers) {
  const TimeBatch steady = [](std::size_t /*operations*/) { return BatchTime{.measured = 1}; };
  const std::array lanes{
      Lane{.enter = [] {}, .time_batch = steady},
      Lane{.enter = [] { throw std::runtime_error("no"); }, .time_batch = steady}};
  const auto results = sample_together(lanes, 0);
  EXPECT_FALSE(results[0].error);
  EXPECT_TRUE(results[1].error);
}

}  // namespace
}  // namespace gpubench::test
