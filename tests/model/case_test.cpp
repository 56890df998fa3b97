#include "base/size.hpp"
#include "model/result.hpp"
#include "support/cases.hpp"

namespace gpubench::test {
namespace {

TEST(Case, NameHoldsOnlyWhatAppliesOrIsNotTheDefault) {
  EXPECT_EQ(case_name(d2d(512 * mib)), "d2d/api/512MiB");
  EXPECT_EQ(case_name(square(512 * mib)), "square/tuned/f32/512MiB");
  Case work = transfer(Benchmark::d2h, 1000, Memory::pageable);
  work.wait = Wait::each;
  EXPECT_EQ(case_name(work), "d2h/pageable/api/1000B/wait=each");
  work.clock = Clock::device;
  EXPECT_EQ(case_name(work), "d2h/pageable/api/1000B/wait=each/clock=device");
  work.numa = "1";
  work.offset = 3;
  work.together = true;
  EXPECT_EQ(case_name(work),
            "d2h/pageable/api/1000B/wait=each/clock=device/numa=1/offset=3/together=true");
}

TEST(Case, WorkOnTheDeviceCountsReadsAndWrites) {
  EXPECT_EQ(traffic_bytes(transfer(Benchmark::h2d, 100)), 100);
  EXPECT_EQ(traffic_bytes(transfer(Benchmark::d2h, 100)), 100);
  EXPECT_EQ(traffic_bytes(d2d(100)), 200);
  EXPECT_EQ(traffic_bytes(square(100)), 200);
}

TEST(Case, FitsInTheCacheOnlyWithBothBuffers) {
  EXPECT_EQ(fits_in_cache(d2d(50), 100), true);
  EXPECT_EQ(fits_in_cache(d2d(51), 100), false);
  EXPECT_EQ(fits_in_cache(d2d(1), std::nullopt), std::nullopt);
  EXPECT_EQ(fits_in_cache(transfer(Benchmark::h2d, 1), 100), std::nullopt);
}

TEST(Figures, ComeFromTheRoundsMediansNotFromAllSamples) {
  const Result result{.work = d2d(3'000'000'000),
                      .status = Status::ok,
                      .rounds = {{1, 1, 1, 1, 1, 1, 1, 1, 90}, {1, 3}, {3, 2, 50}}};
  const Figures figures = figures_of(result).value();
  EXPECT_DOUBLE_EQ(figures.seconds, 2);
  EXPECT_DOUBLE_EQ(figures.gb_per_s.value(), 3);
  EXPECT_DOUBLE_EQ(figures.noise_percent.value(), 50);
}

TEST(Figures, AYesMustHoldInEveryRoundAndASumInEachOne) {
  const std::vector<Extras> rounds{
      {.forward_gb_per_s = 1,
       .together_gb_per_s = 9,
       .huge_pages_granted = true,
       .host_numa_nodes = {0}},
      {.forward_gb_per_s = 2, .huge_pages_granted = false, .host_numa_nodes = {1}}};
  const Extras expected{
      .forward_gb_per_s = 1.5, .huge_pages_granted = false, .host_numa_nodes = {0, 1}};
  EXPECT_EQ(combine_rounds(rounds), expected);
}

TEST(Figures, OneRoundHasNoKnownNoise) {
  const Result result{.work = d2d(8), .status = Status::ok, .rounds = {{1, 2, 3}}};
  EXPECT_EQ(figures_of(result).value().noise_percent, std::nullopt);
}

}  // namespace
}  // namespace gpubench::test
