#include "measure/overlap.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

namespace gpubench::test {
namespace {

using namespace std::chrono_literals;

// Its batches take `real_time`, and claim what `seconds` says.
struct ScriptedLane final : Lane {
  [[nodiscard]] std::size_t operations() const override { return 4; }
  [[nodiscard]] CpuUse cpu_use() const override { return CpuUse::one_thread; }
  void poison() override { batches_left = batches_that_fit; }
  void check() override { on_check(); }
  void enter() override { on_enter(); }
  void run_untimed() override { std::this_thread::sleep_for(real_time); }
  void hold_against_singles(double /*wall_per_operation*/) override {}

  std::optional<BatchTime> time_batch() override {
    if (batches_left == 0) {
      return std::nullopt;
    }
    --batches_left;
    const double claimed = seconds();
    run_untimed();
    return BatchTime{.measured = claimed, .wall = claimed};
  }

  std::chrono::milliseconds real_time = 1ms;
  std::function<double()> seconds = [] { return 1; };
  std::function<void()> on_enter = [] {};
  std::function<void()> on_check = [] {};
  int batches_that_fit = 1000;
  int batches_left = 0;
};

// Says that the threads which call `lose` were crowded out for as long.
struct CrowdedHost final : Host {
  static double& lost() {
    thread_local double seconds = 0;
    return seconds;
  }
  static void lose(std::chrono::duration<double> time) {
    std::this_thread::sleep_for(time);
    lost() += time.count();
  }
  CpuTimes cpu_times() override { return {.waiting = lost()}; }
};

class Overlapping : public testing::Test {
 protected:
  std::vector<LaneResult> sample() {
    const ForLanes in_turn = [](const auto& step) {
      step(0);
      step(1);
    };
    return sample_together(std::array<Lane*, 2>{&first, &second}, in_turn, host, 0);
  }

  CrowdedHost host;
  ScriptedLane first;
  ScriptedLane second;
};

// Two lanes on one link: a batch takes 2 s while the other lane is there, and 1 s when alone.
TEST_F(Overlapping, KeepsOnlySamplesTakenWhileAllLanesRun) {
  std::atomic<bool> late_lane_has_come = false;
  first.seconds = second.seconds = [&] { return late_lane_has_come ? 2 : 1; };
  second.real_time = 10ms;
  second.on_enter = [&] {
    std::this_thread::sleep_for(30ms);
    late_lane_has_come = true;
  };
  for (const LaneResult& result : sample()) {
    EXPECT_THAT(result.samples, testing::Each(0.5));
    EXPECT_GE(result.samples.size(), 5);
  }
}

TEST_F(Overlapping, ALaneThatFailsEndsTheOthers) {
  second.on_enter = [] { throw std::runtime_error("no"); };
  const auto results = sample();
  EXPECT_FALSE(results[0].error);
  EXPECT_TRUE(results[1].error);
}

TEST_F(Overlapping, ALaneThatRunsOutOfSlotsGoesOnForTheOthersAndNoneIsCheckedBeforeTheEnd) {
  std::atomic<int> checks = 0;
  first.on_check = second.on_check = [&] { ++checks; };
  first.batches_that_fit = 6;
  second.real_time = 10ms;
  second.seconds = [&] { return 1 + checks; };
  const auto results = sample();
  EXPECT_EQ(results[0].samples.size(), 6);
  EXPECT_THAT(results[1].samples, testing::AllOf(testing::SizeIs(5), testing::Each(0.25)));
  EXPECT_EQ(checks, 2);
}

TEST_F(Overlapping, APauseOfOneLaneVoidsTheOthersBatchesMeanwhileAndLeavesTheSumAlone) {
  std::atomic<bool> is_pausing = false;
  first.seconds = [&] { return is_pausing ? 1 : 2; };
  second.seconds = [&, batch = 0]() mutable {
    if (++batch == 2) {
      is_pausing = true;
      CrowdedHost::lose(400ms);
      is_pausing = false;
    }
    return 2;
  };
  for (const LaneResult& result : sample()) {
    EXPECT_THAT(result.samples,
                testing::AllOf(testing::SizeIs(testing::Ge(5)), testing::Each(0.5)));
    // With the pause, six batches of four would give at most 60.
    EXPECT_GT(result.operations_per_second, 80);
  }
}

TEST_F(Overlapping, ALaneThatIsAlwaysStarvedLeavesAllWithoutAFigure) {
  second.seconds = [] {
    CrowdedHost::lose(3ms);
    return 1;
  };
  for (const LaneResult& result : sample()) {
    EXPECT_THAT(result.samples, testing::IsEmpty());
    EXPECT_THROW(result.throw_any_error(), Starved);
  }
}

}  // namespace
}  // namespace gpubench::test
