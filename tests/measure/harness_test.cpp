#include "measure/harness.hpp"

#include "backends/host/device.hpp"
#include "measure/memory_check.hpp"
#include "support/cases.hpp"
#include "support/faulty_device.hpp"

namespace gpubench::test {
namespace {

using testing::HasSubstr;

constexpr std::size_t bytes = 100'000;

Outcome measure_with(Fault fault, const Case& work) {
  ThreadPool threads(2);
  return Harness([&] { return with_fault(open_host_device(1, mib), fault); }, threads)
      .measure(work, std::nullopt);
}

void expect_wrong_data(Fault fault, const Case& work, const std::string& where) {
  const Outcome outcome = measure_with(fault, work);
  EXPECT_EQ(outcome.status, Status::failed) << case_name(work);
  EXPECT_EQ(outcome.verified, false);
  EXPECT_TRUE(outcome.samples.empty());
  EXPECT_THAT(outcome.reason,
              HasSubstr("wrong data in " + case_name(work) + " at offset " + where));
  EXPECT_THAT(outcome.reason, testing::ContainsRegex("expected .*, got "));
}

std::vector<Case> copies() {
  return {transfer(Benchmark::h2d, bytes), transfer(Benchmark::d2h, bytes), d2d(bytes)};
}

std::vector<Case> every_benchmark() {
  std::vector<Case> cases = copies();
  cases.push_back(square(bytes));
  return cases;
}

TEST(Harness, CatchesADroppedTail) {
  for (const Case& work : copies()) {
    expect_wrong_data(Fault::drops_tail, work, "99999:");
  }
  expect_wrong_data(Fault::drops_tail, square(bytes), "99996:");
  expect_wrong_data(Fault::drops_tail, square(bytes, ElementType::f64), "99992:");
  expect_wrong_data(Fault::drops_tail, square(bytes, ElementType::c64), "99992:");
}

TEST(Harness, CatchesADroppedTailInALaterChunk) {
  expect_wrong_data(Fault::drops_tail, d2d(Checker::chunk_bytes + 2),
                    std::to_string(Checker::chunk_bytes + 1));
}

TEST(Harness, CatchesACopyThatLandsShifted) {
  for (const Case& work : copies()) {
    expect_wrong_data(Fault::lands_shifted, work, "0:");
  }
}

TEST(Harness, CatchesOneFlippedBit) {
  for (const Case& work : every_benchmark()) {
    expect_wrong_data(Fault::flips_a_bit, work, std::to_string(flipped_offset) + ":");
  }
}

TEST(Harness, CatchesWorkThatStopsHappening) {
  for (const Case& work : every_benchmark()) {
    expect_wrong_data(Fault::stops_after_warm_up, work, "0:");
    expect_wrong_data(Fault::stops_midway, work, "95904:");
  }
}

TEST(Harness, CatchesUploadsThatStopHappeningPoisonAndAll) {
  expect_wrong_data(Fault::all_writes_stop, transfer(Benchmark::h2d, bytes), "95904:");
}

TEST(Harness, AnErrorOfTheApiCondemnsTheRunnerButWrongDataDoesNot) {
  const Outcome outcome = measure_with(Fault::reports_an_error, d2d(bytes));
  EXPECT_EQ(outcome.reason, "waiting: the device is on fire");
  EXPECT_TRUE(outcome.breaks_runner());
  EXPECT_FALSE(measure_with(Fault::drops_tail, d2d(bytes)).breaks_runner());
}

auto lacks_memory(const std::string& text) {
  return testing::ThrowsMessage<OutOfMemory>(HasSubstr(text));
}

TEST(MemoryCheck, GivesTheFiguresOfTheLimitThatIsPassed) {
  EXPECT_THAT([] { require_memory(d2d(3 * gib), {.device_bytes = 5 * gib}, std::nullopt); },
              lacks_memory("needs 6 GiB of device memory, but the device has 5 GiB"));
  EXPECT_THAT([] { require_memory(d2d(3 * gib), {.largest_allocation = 2 * gib}, std::nullopt); },
              lacks_memory("needs 3 GiB in one allocation, but the device's largest is 2 GiB"));
  EXPECT_THAT([] { require_memory(transfer(Benchmark::h2d, 3 * gib), {}, 3 * gib); },
              lacks_memory("(3 GiB for buffers), but the machine and its cgroup leave 3 GiB"));
}

TEST(MemoryCheck, ACpusDeviceBuffersCountAgainstTheHost) {
  EXPECT_NO_THROW(require_memory(d2d(3 * gib), {}, gib));
  EXPECT_THAT([] { require_memory(d2d(3 * gib), {.shares_host_memory = true}, 5 * gib); },
              lacks_memory("6 GiB for buffers"));
}

}  // namespace
}  // namespace gpubench::test
