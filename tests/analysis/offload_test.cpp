#include "analysis/offload/prediction.hpp"

#include "analysis/offload/verdict.hpp"
#include "output/offload.hpp"
#include "report/read.hpp"
#include "support/reports.hpp"

namespace gpubench::test {
namespace {

using enum HostMemory;

constexpr std::uint64_t gb = 1'000'000'000;

// With no fixed costs but the launch. In GB/s: pinned 50, also both ways at once; staged 25;
// pageable 10; the device's memory 2000, and the CPU's 100.
Record ideal_machine() {
  Record record{.devices = {gpu("a", 0), {.backend = "host", .kind = DeviceKind::cpu}}};
  const auto add = [&](const char* device, const Case& work, double gb_per_s) {
    record.results.push_back(
        measured(device, work, static_cast<double>(traffic_bytes(work)) / gb_per_s / 1e9));
  };
  for (const std::uint64_t bytes : {4U, 4000U, 4'000'000U}) {
    for (const Benchmark way : {Benchmark::h2d, Benchmark::d2h}) {
      add("cuda:0", transfer(way, bytes), 50);
      add("cuda:0", transfer(way, bytes, Memory::pageable, Method::staged), 25);
      add("cuda:0", transfer(way, bytes, Memory::pageable), 10);
    }
    add("cuda:0", transfer(Benchmark::duplex, bytes), 100);
    add("cuda:0", square(bytes), 2000);
    add("host:0", square(bytes), 100);
  }
  record.results.push_back(
      measured("cuda:0", {.benchmark = Benchmark::launch, .wait = Wait::each}, 1e-5));
  return record;
}

Prediction predict(const OffloadJob& job, Strategy wanted, const Record& record = ideal_machine(),
                   const std::string& device = "cuda:0") {
  const Offload offload = predict_offload(record, std::array{&record.device(device)}, job);
  return *std::ranges::find(offload.devices.at(0).predictions, wanted, &Prediction::strategy);
}

constexpr OffloadJob ten_repeats{
    .upload_bytes = 2 * gb, .download_bytes = gb, .traffic_bytes = 4 * gb, .repeats = 10};

TEST(Offload, AddsUpCopiesAndKernels) {
  EXPECT_NEAR(predict(ten_repeats, {pageable}).seconds, 10 * (0.2 + 0.002 + 0.1 + 1e-5), 1e-9);
  EXPECT_NEAR(predict(ten_repeats, {staged}).seconds, 10 * (0.08 + 0.002 + 0.04 + 1e-5), 1e-9);
  const Prediction kept = predict(ten_repeats, {.memory = pinned, .keeps_data = true});
  EXPECT_NEAR(kept.seconds, 0.04 + 0.02 + 0.02 + 1e-5, 1e-9);
  EXPECT_NEAR(kept.speedup, 5, 0.001);
  EXPECT_EQ(kept.bottleneck, Bottleneck::upload);
}

TEST(Offload, OverlapHidesTheDownloadOnlyInPinnedMemory) {
  EXPECT_NEAR(predict(ten_repeats, {pinned, true}).seconds, 10 * 0.04, 0.001);
  EXPECT_NEAR(predict(ten_repeats, {pageable, true}).seconds, 10 * 0.3, 0.001);
}

TEST(Offload, NamesTheBottleneck) {
  EXPECT_EQ(predict({.download_bytes = gb, .traffic_bytes = gb}, {}).bottleneck,
            Bottleneck::download);
  EXPECT_EQ(predict({.upload_bytes = 8, .traffic_bytes = gb}, {}).bottleneck, Bottleneck::kernel);
  EXPECT_EQ(predict({.upload_bytes = 8, .traffic_bytes = 8}, {}).bottleneck, Bottleneck::launch);
}

TEST(Offload, PaysFromExactlyTheRepeatsThatItGives) {
  for (const Strategy strategy : {Strategy{pageable, false, true}, {staged, true, true}}) {
    OffloadJob job = ten_repeats;
    job.repeats = predict(job, strategy).break_even_repeats.value();
    EXPECT_GT(predict(job, strategy).speedup, 1);
    --job.repeats;
    EXPECT_LE(predict(job, strategy).speedup, 1);
  }
  EXPECT_EQ(predict(ten_repeats, {pageable, false, true}).break_even_repeats, 8);
  EXPECT_EQ(predict(ten_repeats, {pinned}).break_even_repeats, std::nullopt);
}

TEST(Offload, TakesTheCpusTimeAsGiven) {
  Record record = ideal_machine();
  std::erase_if(record.results, [](const Result& each) { return each.device == "host:0"; });
  OffloadJob job = ten_repeats;
  EXPECT_THAT([&] { predict(job, {}, record); },
              is_refused_with("lacks square/tuned/f32 on host:0 at three sizes or more; measure it "
                              "with: gpubench run offload"));
  job.cpu_seconds = 1;
  EXPECT_EQ(predict(job, {}, record).break_even_repeats, 1);
  job.cpu_seconds = 0.001;
  EXPECT_EQ(predict(job, {pinned, true, true}, record).break_even_repeats, std::nullopt);
}

std::string conclusion_on(const OffloadJob& job, const Record& record = ideal_machine()) {
  return offload_document(predict_offload(record, std::array{&record.device("cuda:0")}, job))
      .conclusion;
}

TEST(Offload, AGainWithinTheNoiseIsAboutEven) {
  OffloadJob job{.upload_bytes = gb, .traffic_bytes = gb, .cpu_seconds = 1.06 * 0.02};
  EXPECT_THAT(conclusion_on(job), testing::StartsWith("Offloading is about even: at best 1.06 x"));
  job.cpu_seconds = 1.3 * 0.02;
  EXPECT_THAT(conclusion_on(job), testing::StartsWith("Offloading pays"));
  Record noisy = ideal_machine();
  for (Result& result : noisy.results) {
    result.rounds = {{0.8 * result.rounds[1][0]}, result.rounds[1], {1.2 * result.rounds[1][0]}};
  }
  EXPECT_THAT(conclusion_on(job, noisy), testing::StartsWith("Offloading is about even"));
}

TEST(Offload, AJobThatMemoryDoesNotLimitGetsTheLongestKernelThatWouldPay) {
  const Record record = ideal_machine();
  OffloadJob job{.upload_bytes = gb, .download_bytes = gb, .traffic_bytes = gb, .cpu_seconds = 9};
  const auto offload_of = [&] {
    return predict_offload(record, std::array{&record.device("cuda:0")}, job);
  };
  const Offload unsettled = offload_of();
  const OffloadVerdict verdict = verdict_on(unsettled);
  EXPECT_EQ(verdict.gain, Gain::depends_on_kernel);
  const double longest = verdict.best->longest_kernel_seconds.value();
  EXPECT_NEAR(longest, 9 / 1.15, 0.01);
  for (const auto& [share, gain] :
       {std::pair{0.99, Gain::pays}, {1.01, Gain::about_even}, {2, Gain::does_not_pay}}) {
    job.gpu_seconds = share * longest;
    EXPECT_EQ(verdict_on(offload_of()).gain, gain) << share;
  }
}

// Starting takes 0.3 s, and pinning 3 GB two. Staged copies pin far less, and gain 0.26 s a job.
TEST(Offload, SaysAfterHowManyJobsStartingIsPaidBackOrThatItIsLeftOut) {
  Record record = ideal_machine();
  EXPECT_THAT(conclusion_on(ten_repeats, record), testing::HasSubstr("pinning is left out"));
  record.devices[0].start_seconds = 0.3;
  record.devices[0].pin_gb_per_s = 1.5;
  EXPECT_THAT(conclusion_on(ten_repeats, record),
              testing::AllOf(testing::StartsWith("Offloading pays only from 2 jobs on"),
                             testing::HasSubstr("takes 2.300 s once"),
                             testing::HasSubstr("soonest on cuda:0 with staged memory")));
}

TEST(Offload, DoesNotKeepWhatDoesNotFit) {
  Record record = ideal_machine();
  record.devices[0].memory_bytes = gb;
  const Offload offload =
      predict_offload(record, std::array{&record.device("cuda:0")}, ten_repeats);
  EXPECT_EQ(offload.devices.at(0).predictions.size(), 6);
  EXPECT_THAT(offload.notes, testing::ElementsAre(testing::HasSubstr("cannot be kept"),
                                                  testing::HasSubstr("too small")));
}

TEST(Offload, RefusesADeviceThatFailedAndGoesOnWithTheOthers) {
  Record record = ideal_machine();
  record.devices.push_back(gpu("a", 0, "opencl"));
  const std::array both{&record.device("cuda:0"), &record.device("opencl:0")};
  EXPECT_THAT(predict_offload(record, both, ten_repeats).notes,
              testing::Contains(testing::HasSubstr("lacks h2d/pinned/api on opencl:0")));
  fail(record.results.emplace_back(measured("cuda:0", transfer(Benchmark::h2d, gb), 1)));
  EXPECT_THAT([&] { predict_offload(record, both, ten_repeats); },
              is_refused_with("failed: it broke"));
}

TEST(Offload, PredictsRecordedRoundTripsWithoutSeeingThem) {
  Record record = read_report(SOURCE_DIR "/results/reference/h100-offload.json").record;
  const auto is_a_trip = [](const Result& each) {
    return each.work.value().benchmark == Benchmark::round_trip;
  };
  std::vector<Result> trips;
  std::ranges::copy_if(record.results, std::back_inserter(trips), is_a_trip);
  std::erase_if(record.results, is_a_trip);
  ASSERT_EQ(trips.size(), 20);
  for (const Result& trip : trips) {
    const std::uint64_t bytes = trip.work.value().bytes;
    const Prediction prediction =
        predict({.upload_bytes = bytes, .download_bytes = bytes, .traffic_bytes = 2 * bytes},
                {pinned, trip.work.value().method == Method::pipelined}, record, trip.device);
    EXPECT_NEAR(prediction.seconds / figures_of(trip).value().seconds, 1, 0.15) << trip.title();
  }
}

}  // namespace
}  // namespace gpubench::test
