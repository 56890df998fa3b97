#include "compat/bandwidth_test/flags.hpp"

#include "support/cases.hpp"

namespace gpubench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

BandwidthTestRequest parse(const std::string& flags) {
  return parse_bandwidth_test_flags(split(flags, ' '));
}

TEST(BandwidthTestFlags, ByDefaultAskForThreePinnedCopiesOnTheFirstCudaDevice) {
  const Spec spec = spec_of(parse_bandwidth_test_flags({}));
  std::vector<std::string> cases;
  for (const Entry& entry : spec.entries) {
    cases.push_back(entry.devices.at(0).text() + " " + case_name(expand(entry).cases.at(0)));
  }
  EXPECT_THAT(cases, ElementsAre("cuda:0 h2d/pinned/api/31250KiB", "cuda:0 d2h/pinned/api/31250KiB",
                                 "cuda:0 d2d/api/31250KiB"));
}

TEST(BandwidthTestFlags, TakeEverySpellingOfTheOriginal) {
  for (const char* flags :
       {"--device=2 --memory=pageable --dtoh --csv", "-device=2 -memory=pageable -dtoh -csv",
        "device=2 memory=pageable dtoh csv", "---DEVICE=2 --Memory=pageable --DtoH --CSV",
        "--device 2 --memory pageable --dtoh=0 --csv=no", "--device:2 --memory:pageable dtoh csv",
        "--device=1 --device=+2 --memory=pinned --memory=pageable --dtoh --cputiming --csv\r"}) {
    const BandwidthTestRequest request = parse(flags);
    EXPECT_EQ(request.device, 2) << flags;
    EXPECT_TRUE(request.is_pageable && request.is_csv) << flags;
    EXPECT_THAT(request.directions, ElementsAre(Benchmark::d2h)) << flags;
    EXPECT_THAT(request.warnings, IsEmpty()) << flags;
  }
}

TEST(BandwidthTestFlags, WarnOfWhatTheOriginalPassesOver) {
  const BandwidthTestRequest request = parse("--noprompt --csvx --device=1 --iterations 2");
  EXPECT_EQ(request.device, 1);
  EXPECT_FALSE(request.is_csv);
  EXPECT_THAT(request.warnings, ElementsAre(HasSubstr("--noprompt"), HasSubstr("--csvx"),
                                            HasSubstr("--iterations"), HasSubstr("\"2\"")));
}

TEST(BandwidthTestFlags, ShmooHasTheOriginalsSizes) {
  const Sizes sizes = parse("--mode=shmoo").sizes;
  ASSERT_EQ(sizes.size(), 81);
  const std::map<std::size_t, std::uint64_t> landmarks{
      {0, 1000},       {19, 20'000},     {20, 22'000},     {35, 60'000},    {40, 200'000},
      {49, 2'000'000}, {64, 18'000'000}, {72, 36'000'000}, {80, 68'000'000}};
  for (const auto& [index, bytes] : landmarks) {
    EXPECT_EQ(sizes[index], bytes);
  }
}

TEST(BandwidthTestFlags, ARangeStopsAtItsEndAndPassesTwoGibibytes) {
  EXPECT_THAT(parse("--mode=range --start=10 --end=35 --increment=10").sizes,
              ElementsAre(10, 20, 30));
  EXPECT_THAT(parse("--mode=range --start=4294967296 --end=8G --increment=4294967296").sizes,
              ElementsAre(1ULL << 32U, 1ULL << 33U));
  EXPECT_THAT(parse("--start=nonsense").sizes, ElementsAre(32'000'000));
}

TEST(BandwidthTestFlags, RefuseWhatCannotBeMeant) {
  for (const auto& [flags, message] :
       {std::pair{"--mode=fast", "quick, range, shmoo"},
        {"--memory=managed", "pinned, pageable"},
        {"--backend=hip", "cuda, opencl"},
        {"--device=-1", "no device"},
        {"--device=first", "no device"},
        {"--device", "no device"},
        {"--mode=range --start=1,000 --end=2000 --increment=1000", "--start"},
        {"--output --csv", "looks like a flag"},
        {"--mode=range --start=1 --end=2", "needs --increment"},
        {"--mode=range --start=0 --end=2 --increment=1", "--start"},
        {"--mode=range --start=1 --end=2 --increment=-1", "--increment"},
        {"--mode=range --start=3 --end=2 --increment=1", "smaller size first"},
        {"--mode=range --start=1 --end=1000000000000 --increment=1", "the limit is"}}) {
    EXPECT_THAT([text = flags] { parse(text); }, is_refused_with(message)) << flags;
  }
}

}  // namespace
}  // namespace gpubench::test
