#include "model/limits.hpp"

#include "support/reports.hpp"

namespace gpubench::test {
namespace {

double limit_of(const Case& work) {
  return std::round(limit_gb_per_s(work, gpu("a", 0)).value_or(-1));
}

TEST(Limits, AreTheLinkOnceOrTwiceOrTheMemory) {
  EXPECT_EQ(limit_of(transfer(Benchmark::d2h, 8)), 63);
  EXPECT_EQ(limit_of(round_trip(large, Method::serial)), 63);
  EXPECT_EQ(limit_of(round_trip(large, Method::pipelined)), 126);
  EXPECT_EQ(limit_of(round_trip(large, Method::zero_copy)), 126);
  EXPECT_EQ(limit_of(transfer(Benchmark::duplex, large)), 126);
  EXPECT_EQ(limit_of(d2d(100 << 20)), 3352);
}

TEST(Limits, AreNullWhereNoneApplies) {
  EXPECT_EQ(limit_of(d2d((100 << 20) - 1)), -1);
  EXPECT_EQ(limit_of(chase(large, Memory::device)), -1);
  EXPECT_EQ(limit_of({.benchmark = Benchmark::p2p, .bytes = large}), -1);
  DeviceInfo device = gpu("a", 0);
  device.cache_bytes.reset();
  EXPECT_EQ(limit_gb_per_s(d2d(large), device), std::nullopt);
}

TEST(Limits, FollowThePcieGenerations) {
  std::vector<double> limits;
  for (unsigned generation = 0; generation <= 7; ++generation) {
    const Facts facts{.link_max_generation = generation, .link_max_width = 16};
    limits.push_back(std::round(10 * facts.link_limit_gb_per_s().value_or(0)) / 10);
  }
  EXPECT_THAT(limits, testing::ElementsAre(0, 4, 8, 15.8, 31.5, 63, 121, 0));
}

TEST(Facts, KeepTheBestLinkAndTheWorstOfTheRest) {
  using Reasons = std::set<std::string>;
  Facts facts{.link_generation = 1, .clock_mhz = 900, .throttle_reasons = Reasons{"a"}};
  facts.absorb({.link_generation = 5, .clock_mhz = 1980, .other_processes = 1});
  facts.absorb({.link_generation = 4, .throttle_reasons = Reasons{"b"}, .other_processes = 0});
  EXPECT_EQ(facts, (Facts{.link_generation = 5,
                          .clock_mhz = 900,
                          .throttle_reasons = Reasons{"a", "b"},
                          .other_processes = 1}));
}

}  // namespace
}  // namespace gpubench::test
