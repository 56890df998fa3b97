#include "measure/sampling.hpp"

#include <gmock/gmock.h>

namespace gpubench::test {
namespace {

using testing::DoubleNear;
using testing::Each;

// A device whose wait costs 10 us, and whose batch number `stalled` takes a second longer.
TimeBatch device_with(double operation_seconds, int stalled = 0) {
  return [=, batch = 0](std::size_t operations) mutable {
    const double seconds = (static_cast<double>(operations) * operation_seconds) + 10e-6 +
                           (++batch == stalled ? 1 : 0);
    return BatchTime{.measured = seconds, .wall = seconds};
  };
}

TEST(Sampling, AnotherPaceGivesBatchesOfThatLength) {
  const TimeBatch microseconds = [](std::size_t operations) {
    const double seconds = static_cast<double>(operations) * 1e-6;
    return BatchTime{.measured = seconds, .wall = seconds};
  };
  EXPECT_NEAR(static_cast<double>(warmed_up_batch(microseconds, 0, {.batch_seconds = 0.001})), 1100,
              100);
}

TEST(Sampling, BatchesBuryTheCostOfTheWait) {
  for (const double operation : {1e-7, 2e-6, 180e-6, 4e-3, 0.5}) {
    const TimeBatch device = device_with(operation);
    EXPECT_THAT(take_samples(device, warmed_up_batch(device, 0.01)),
                Each(DoubleNear(operation, operation * 0.0025)));
  }
}

TEST(Sampling, AStallInTheWarmUpDoesNotShortenTheBatches) {
  for (const int stalled : {1, 2, 3, 4}) {
    const TimeBatch device = device_with(2e-6, stalled);
    EXPECT_THAT(take_samples(device, warmed_up_batch(device, 0.01)), Each(DoubleNear(2e-6, 1e-8)))
        << stalled;
  }
}

TEST(Sampling, WarmsUpForAsLongAsAsked) {
  int batches = 0;
  const TimeBatch device = device_with(0.01);
  warmed_up_batch(
      [&](std::size_t operations) {
        ++batches;
        return device(operations);
      },
      0.1);
  EXPECT_EQ(batches, 10);
}

TEST(Sampling, TakesFiveSamplesOfSteadyOrSlowWork) {
  EXPECT_EQ(take_samples(device_with(0.005), 1).size(), 5);
  EXPECT_EQ(take_samples(device_with(3, 2), 1).size(), 5);
}

TEST(Sampling, GoesOnWithNoisyWorkUntilTheBudgetIsSpent) {
  int batch = 0;
  const TimeBatch noisy = [&](std::size_t /*operations*/) {
    return BatchTime{.measured = ++batch % 2 == 0 ? 0.004 : 0.006, .wall = 0.006};
  };
  EXPECT_EQ(take_samples(noisy, 1).size(), 12);
}

TEST(Sampling, AClockThatStandsStillGivesNoFigure) {
  const TimeBatch frozen = [](std::size_t /*operations*/) { return BatchTime{.wall = 0.01}; };
  EXPECT_THROW(take_samples(frozen, 1), std::runtime_error);
}

TEST(Sampling, TakesAStarvedBatchAgain) {
  int batch = 0;
  const TimeBatch mostly_stopped = [&](std::size_t /*operations*/) {
    return ++batch % 4 == 0
               ? BatchTime{.measured = 0.005, .wall = 0.005}
               : BatchTime{.measured = 0.055, .wall = 0.055, .starvation = Starvation::paused};
  };
  EXPECT_EQ(take_samples(mostly_stopped, 1), Samples(5, 0.005));
}

TEST(Sampling, GivesUpSoonIfEveryBatchIsStarved) {
  for (const auto& [seconds, most_batches] : {std::pair{0.01, 40}, {2.0, 5}}) {
    int batches = 0;
    const TimeBatch starved = [&, wall = seconds](std::size_t /*operations*/) {
      ++batches;
      return BatchTime{.measured = wall, .wall = wall, .starvation = Starvation::throttled};
    };
    EXPECT_THAT([&] { take_samples(starved, 1); },
                testing::ThrowsMessage<Starved>(testing::HasSubstr("CPU quota")));
    EXPECT_EQ(batches, most_batches);
  }
}

TEST(Sampling, BatchesThatCannotGrowLongEnoughGiveNoMoreSamples) {
  int batch = 0;
  const TimeBatch short_and_noisy = [&](std::size_t /*operations*/) {
    return BatchTime{.measured = ++batch % 2 == 0 ? 4e-5 : 6e-5, .wall = 5e-5};
  };
  EXPECT_LE(take_samples(short_and_noisy, 100, {.most_operations = 100}).size(), 15);
}

}  // namespace
}  // namespace gpubench::test
