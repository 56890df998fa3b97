#include "model/sweep.hpp"

#include "support/reports.hpp"

namespace gpubench::test {
namespace {

// 10 us and 50 GB/s, which reaches 25 GB/s at 500 kB.
std::optional<SweepShape> shape_from(std::uint64_t smallest, std::uint64_t largest) {
  Record record = healthy_report("a").record;
  record.results.clear();
  for (std::uint64_t bytes = largest; bytes >= smallest; bytes /= 4) {
    record.results.push_back(measured("cuda:0", transfer(Benchmark::h2d, bytes),
                                      10e-6 + (static_cast<double>(bytes) / 50e9)));
  }
  return shape_of(series_of(record).at(0));
}

TEST(Sweep, GivesBackTheFixedCostThePlateauAndItsHalf) {
  const SweepShape shape = shape_from(4096, 1 << 30).value();
  EXPECT_NEAR(shape.fixed_seconds.value(), 10e-6, 1e-12);
  EXPECT_NEAR(shape.plateau_gb_per_s, 50, 0.03);
  EXPECT_NEAR(shape.half_bytes.value(), 500'000, 500);
  EXPECT_TRUE(shape.is_level);
}

TEST(Sweep, DoesNotClaimWhatItsSizesCannotShow) {
  EXPECT_FALSE(shape_from(4096, 1 << 20).value().is_level);
  EXPECT_FALSE(shape_from(1 << 24, 1 << 30).value().fixed_seconds);
  EXPECT_FALSE(shape_from(1 << 24, 1 << 30).value().half_bytes);
  EXPECT_FALSE(shape_from(1 << 28, 1 << 30));
}

TEST(Sweep, KnowsWhenItEndsInTheCacheOrPastItsPeak) {
  Record record = healthy_report("a").record;
  record.results = {measured("cuda:0", d2d(1 << 12), 4e-6), measured("cuda:0", d2d(1 << 18), 4e-6),
                    measured("cuda:0", d2d(1 << 24), 7e-6)};
  EXPECT_TRUE(shape_of(series_of(record).at(0)).value().is_in_cache);
  record.results.push_back(measured("cuda:0", d2d(1 << 26), 6e-5));
  record.results.push_back(measured("cuda:0", d2d(1 << 30), 7e-4));
  EXPECT_FALSE(shape_of(series_of(record).at(0)).value().is_in_cache);
  EXPECT_TRUE(shape_of(series_of(record).at(0)).value().is_level);
}

TEST(Sweep, KeepsOtherAxesApart) {
  Record record = healthy_report("a").record;
  record.results.push_back(record.results[0]);
  record.results.back().work.value().wait = Wait::each;
  EXPECT_EQ(series_of(record).at(2).name, "h2d/pinned/api/wait=each");
}

}  // namespace
}  // namespace gpubench::test
