#include "measure/harness.hpp"

#include "measure/memory_check.hpp"
#include "support/cases.hpp"
#include "support/faulty_backend.hpp"

namespace gpubench::test {
namespace {

using testing::HasSubstr;

constexpr std::size_t case_bytes = 100'000;

struct HostWithTwoCpus : Host {
  Cpus cpus() override { return {.numbers = {0, 1}}; }
};

std::vector<Outcome> measure_on(Fault fault, const Case& work,
                                const std::vector<std::size_t>& devices) {
  FaultyBackend backend(fault);
  Host host;
  return Harness(backend, host).measure(job_of(work, devices));
}

Outcome measure_with(Fault fault, const Case& work) {
  return measure_on(fault, work,
                    has_peer(work) ? std::vector<std::size_t>{0, 1} : std::vector<std::size_t>{0})
      .at(0);
}

// The first byte of other data is the right one by chance, once in 256 times.
constexpr const char* in_the_first_word = "[0-7]:";

// `where` is a regular expression for the offset.
void expect_wrong_data(Fault fault, const Case& work, const std::string& where) {
  const Outcome outcome = measure_with(fault, work);
  EXPECT_EQ(outcome.status, Status::failed) << case_name(work);
  EXPECT_EQ(outcome.verified, false);
  EXPECT_TRUE(outcome.samples.empty());
  EXPECT_THAT(outcome.reason, HasSubstr("wrong data in " + case_name(work) + " at offset "));
  EXPECT_THAT(outcome.reason, testing::ContainsRegex(" at offset " + where));
  EXPECT_THAT(outcome.reason, testing::ContainsRegex("expected .*, got "));
}

TEST(Harness, ReadsTheDevicesStateAndSaysWhetherTheLinkIsLoaded) {
  struct Reader : Host {
    bool can_read(std::size_t /*device*/) override { return true; }
    Facts read_under_load(std::size_t /*device*/, bool load_crosses_the_link) override {
      return {.link_width = load_crosses_the_link ? 16 : 1};
    }
  } host;
  FaultyBackend backend(Fault::none);
  Harness harness(backend, host);
  EXPECT_EQ(
      harness.measure(job_of(transfer(Benchmark::h2d, case_bytes))).at(0).under_load.link_width,
      16);
  EXPECT_EQ(harness.measure(job_of(d2d(case_bytes))).at(0).under_load.link_width, 1);
}

std::vector<Case> copies() {
  return {transfer(Benchmark::h2d, case_bytes), transfer(Benchmark::d2h, case_bytes),
          d2d(case_bytes)};
}

std::vector<Case> every_benchmark() {
  std::vector<Case> cases = copies();
  cases.push_back(square(case_bytes));
  return cases;
}

TEST(Harness, KeepsItsReadingsWhenTheCaseFailsAndSendsThemAsItGoes) {
  struct Reader : Host {
    bool can_read(std::size_t /*device*/) override { return true; }
    Facts read_under_load(std::size_t /*device*/, bool /*load_crosses_the_link*/) override {
      return {.clock_mhz = 1000};
    }
  } host;
  FaultyBackend backend(Fault::flips_a_bit);
  std::vector<Progress> sent;
  const Outcome outcome =
      Harness(backend, host)
          .measure(job_of(d2d(case_bytes)), {}, [&](const Progress& each) { sent.push_back(each); })
          .at(0);
  EXPECT_EQ(outcome.status, Status::failed);
  EXPECT_EQ(outcome.under_load, Facts{.clock_mhz = 1000});
  EXPECT_EQ(std::ranges::count(sent, Progress::Stage::opening, &Progress::stage), 1);
  EXPECT_EQ(sent.back().stage, Progress::Stage::measuring);
  EXPECT_EQ(sent.back().under_load, outcome.under_load);
}

TEST(Harness, RunsAnyFlowsOfAJobAtOnceEachWithItsOwnCase) {
  const Case p2p{.benchmark = Benchmark::p2p, .method = Method::api, .bytes = case_bytes};
  const Job job{.devices = {1, 2, 3},
                .flows = {{.device = 0, .peer = 1, .work = p2p},
                          {.device = 1, .peer = 2, .work = p2p},
                          {.device = 2, .peer = 0, .work = p2p},
                          {.device = 0, .work = transfer(Benchmark::duplex, case_bytes / 2)}}};
  FaultyBackend backend(Fault::none);
  Host host;
  const auto outcomes = Harness(backend, host).measure(job);
  ASSERT_EQ(outcomes.size(), 4);
  for (std::size_t flow = 0; flow < 4; ++flow) {
    EXPECT_EQ(outcomes[flow].verified, true) << outcomes[flow].reason;
    EXPECT_GT(outcomes[flow].extras.together_gb_per_s, 0);
    EXPECT_EQ(outcomes[flow].extras.direct_peer_access.has_value(), flow < 3);
    EXPECT_EQ(outcomes[flow].extras.forward_gb_per_s.has_value(), flow == 3);
  }
}

TEST(Harness, AsksBothEndsWhatTheyCanDo) {
  Host host;
  const Case work{.benchmark = Benchmark::p2p, .method = Method::kernel, .bytes = case_bytes};
  FaultyBackend backend(Fault::cannot_reach_peers);
  const Outcome outcome = Harness(backend, host).measure(job_of(work, {7, 0})).at(0);
  EXPECT_EQ(outcome.status, Status::unsupported);
}

TEST(Harness, RunsNoMethodThatTheDeviceHasNotDeclared) {
  Capabilities can = basic_capabilities();
  EXPECT_NO_THROW(require_support(can, d2d(8)));
  can.methods.erase(Method::api);
  EXPECT_THROW(require_support(can, d2d(8)), Unsupported);
  // Nor does one that is declared, but is no way to copy, run as the plain kernel.
  Case work = d2d(case_bytes);
  work.method = Method::tuned;
  EXPECT_EQ(measure_with(Fault::none, work).status, Status::unsupported);
}

TEST(Harness, CatchesADroppedTail) {
  for (const Case& work : copies()) {
    expect_wrong_data(Fault::drops_tail, work, "99999:");
  }
  expect_wrong_data(Fault::drops_tail, square(case_bytes), "99996:");
  expect_wrong_data(Fault::drops_tail, square(case_bytes, ElementType::f64), "99992:");
  expect_wrong_data(Fault::drops_tail, square(case_bytes, ElementType::c64), "99992:");
}

TEST(Harness, CatchesADroppedTailInALaterChunk) {
  expect_wrong_data(Fault::drops_tail, d2d((33 * mib) + 2), std::to_string((33 * mib) + 1));
}

TEST(Harness, CatchesACopyThatLandsShifted) {
  for (const Case& work : copies()) {
    expect_wrong_data(Fault::lands_shifted, work, in_the_first_word);
  }
}

TEST(Harness, CatchesOneFlippedBit) {
  for (const Case& work : every_benchmark()) {
    expect_wrong_data(Fault::flips_a_bit, work, std::to_string(flipped_offset) + ":");
  }
}

TEST(Harness, CatchesWorkThatStopsHappening) {
  for (const Case& work : every_benchmark()) {
    expect_wrong_data(Fault::stops_after_warm_up, work, in_the_first_word);
    // Where depends on what earlier batches have left in the slot.
    expect_wrong_data(Fault::stops_midway, work, "[0-9]+:");
  }
}

TEST(Harness, CatchesUploadsThatStopHappeningPoisonAndAll) {
  expect_wrong_data(Fault::all_writes_stop, transfer(Benchmark::h2d, case_bytes),
                    in_the_first_word);
}

TEST(Harness, ChecksEveryBenchmarkAndMethodToItsLastByte) {
  for (const Case& work :
       {transfer(Benchmark::h2d, case_bytes, Memory::pinned, Method::kernel),
        transfer(Benchmark::d2h, case_bytes, Memory::pinned, Method::kernel),
        transfer(Benchmark::duplex, case_bytes),
        Case{.benchmark = Benchmark::p2p, .method = Method::api, .bytes = case_bytes},
        Case{.benchmark = Benchmark::p2p_duplex, .method = Method::kernel, .bytes = case_bytes},
        Case{.benchmark = Benchmark::write, .bytes = case_bytes},
        round_trip(case_bytes, Method::zero_copy), round_trip(case_bytes, Method::serial)}) {
    expect_wrong_data(Fault::drops_tail, work, "9999");
  }
}

TEST(Harness, AKernelBetweenDevicesRunsWhereItsMethodSays) {
  Case work{.benchmark = Benchmark::p2p, .method = Method::kernel, .bytes = case_bytes};
  EXPECT_EQ(measure_on(Fault::drops_tail, work, {0, 1}).at(0).status, Status::ok);
  EXPECT_EQ(measure_on(Fault::drops_tail, work, {1, 0}).at(0).status, Status::failed);
  work.method = Method::kernel_write;
  EXPECT_EQ(measure_on(Fault::drops_tail, work, {0, 1}).at(0).status, Status::failed);
}

TEST(Harness, SaysHowManyRepetitionsLeftNoProof) {
  // A fault in the last operation would be told first.
  const std::string reason = measure_with(Fault::cuts_heads_but_the_last, d2d(100)).reason;
  EXPECT_THAT(reason, testing::ContainsRegex(
                          "[0-9]+ of [0-9]+ repetitions did not leave their first 100 bytes"));
}

TEST(Harness, ProvesEveryRepetitionOfAnySizeAndWithAWaitAfterEach) {
  for (const std::size_t bytes : {17U, 256U, 257U, 5000U}) {
    for (const Wait wait : {Wait::batch, Wait::each}) {
      Case work = transfer(Benchmark::d2h, bytes);
      work.wait = wait;
      EXPECT_EQ(measure_with(Fault::none, work).verified, true) << case_name(work);
      EXPECT_EQ(measure_with(Fault::drops_every_tenth, work).verified, false) << case_name(work);
    }
  }
}

TEST(Harness, ProvesEveryRepetitionOfFlowsThatRunAtOnce) {
  Case work = d2d(case_bytes);
  work.together = true;
  for (const Fault fault : faults_of_repetitions) {
    const auto outcomes = measure_on(fault, work, {1, 0});
    EXPECT_NE(outcomes.at(0).status, Status::failed) << name_of(fault);
    EXPECT_EQ(outcomes.at(1).verified, false) << name_of(fault);
  }
  work.bytes = 8 * mib;
  FaultyBackend backend(Fault::leaves_out_what_is_overwritten);
  HostWithTwoCpus host;
  EXPECT_THAT(
      Harness(backend, host).measure(job_of(work, {1, 0}), {.batch_seconds = 0.02}).at(1).reason,
      HasSubstr("so most were cut short"));
}

TEST(Harness, ACpuWhoseThreadsWakeLateHasNoWrongData) {
  Case work = d2d(case_bytes);
  for (const bool together : {false, true}) {
    work.together = together;
    const Outcome outcome = measure_on(Fault::wakes_late, work, {0, 1}).at(0);
    EXPECT_EQ(outcome.status, Status::ok) << outcome.reason;
    EXPECT_EQ(outcome.verified, true);
  }
}

TEST(Harness, BesideAnotherProcessOnlyWrongBytesAreWrongData) {
  struct SharedHost : Host {
    Facts read_under_load(std::size_t /*device*/, bool /*load_crosses_the_link*/) override {
      return {.other_processes = 1};
    }
  } host;
  const auto measure_with = [&](Fault fault) {
    FaultyBackend backend(fault);
    return Harness(backend, host)
        .measure(job_of(transfer(Benchmark::h2d, 8 * mib), {0}), {.batch_seconds = 0.02})
        .at(0);
  };
  const Outcome unproven = measure_with(Fault::leaves_out_what_is_overwritten);
  EXPECT_EQ(unproven.status, Status::skipped);
  EXPECT_THAT(unproven.reason, HasSubstr("another process"));
  EXPECT_EQ(measure_with(Fault::flips_a_bit).verified, false);
}

// So small that no batch can be told from a single operation by its time.
TEST(Harness, ProvesBothEndsOfTheRepetitions) {
  for (const auto& [fault, reason] :
       {std::pair{Fault::cuts_tails_but_the_last, "did not leave their last 256 bytes"},
        {Fault::cuts_heads_but_the_last, "did not leave their first 256 bytes"}}) {
    Case work = d2d(2000);
    EXPECT_THAT(measure_with(fault, work).reason, HasSubstr(reason));
    work.together = true;
    EXPECT_THAT(measure_on(fault, work, {1, 0}).at(1).reason, HasSubstr(reason));
  }
}

TEST(Harness, TellsASourceThatHasDecayedFromABadCopy) {
  EXPECT_THAT(measure_with(Fault::source_decays, d2d(case_bytes)).reason,
              HasSubstr("its source, in the device's memory, is wrong too, at offset 1000"));
  EXPECT_THAT(measure_with(Fault::flips_a_bit, d2d(case_bytes)).reason,
              testing::Not(HasSubstr("its source")));
}

TEST(Harness, IndependentFlowsHaveNoSumAndOneThatFailsSparesTheOthers) {
  HostWithTwoCpus host;
  Job job = job_of(d2d(case_bytes), {1, 0, 2});
  job.is_independent = true;
  for (const Fault fault : {Fault::flips_a_bit, Fault::reports_an_error}) {
    FaultyBackend backend(fault);
    const auto outcomes = Harness(backend, host).measure(job);
    EXPECT_EQ(outcomes.at(1).status, Status::failed);
    for (const Outcome& healthy : {outcomes.at(0), outcomes.at(2)}) {
      EXPECT_EQ(healthy.verified, true) << healthy.reason;
      EXPECT_GE(healthy.samples.size(), 5);
      EXPECT_EQ(healthy.extras.together_gb_per_s, std::nullopt);
    }
  }
}

TEST(Harness, ReadAndChaseProveEveryOperation) {
  for (const Case& work :
       {Case{.benchmark = Benchmark::read, .bytes = case_bytes}, chase(128'000, Memory::device)}) {
    EXPECT_EQ(measure_with(Fault::none, work).verified, true);
    for (const Fault fault : {Fault::drops_tail, Fault::drops_every_second}) {
      EXPECT_EQ(measure_with(fault, work).verified, false) << case_name(work) << name_of(fault);
    }
  }
}

TEST(Harness, TogetherBlamesTheDeviceAtFaultAndThenGivesNoSum) {
  Case work = transfer(Benchmark::h2d, case_bytes);
  work.together = true;
  const auto healthy = measure_on(Fault::none, work, {1, 0});
  EXPECT_GT(healthy.at(0).extras.together_gb_per_s, 0);
  EXPECT_EQ(healthy.at(0).extras, healthy.at(1).extras);
  const auto wrong = measure_on(Fault::flips_a_bit, work, {1, 0});
  EXPECT_EQ(wrong.at(0).status, Status::ok);
  EXPECT_EQ(wrong.at(0).extras.together_gb_per_s, std::nullopt);
  EXPECT_EQ(wrong.at(1).verified, false);
  for (const Fault fault : {Fault::reports_an_error, Fault::runs_out_of_memory_midway}) {
    const auto broken = measure_on(fault, work, {1, 0});
    EXPECT_EQ(broken.at(0).status, Status::skipped);
    EXPECT_EQ(broken.at(1).status, Status::failed);
  }
}

TEST(Harness, CatchesADirectionThatStopsOnlyWhileItIsTimedAlone) {
  const Outcome outcome =
      measure_with(Fault::stops_on_its_own_thread, transfer(Benchmark::duplex, case_bytes));
  EXPECT_THAT(outcome.reason, HasSubstr("after timing each direction"));
}

TEST(Harness, NotesPagesThatLandOnAnotherNode) {
  struct FullNode final : Host {
    Binding bind(const std::string& /*numa*/, std::size_t /*device*/,
                 bool /*this_thread_only*/) override {
      return {.nodes = {0}};
    }
    std::vector<unsigned> nodes_of(std::span<const std::byte> /*bytes*/) override { return {0, 1}; }
  } host;
  FaultyBackend backend(Fault::none);
  const Outcome outcome =
      Harness(backend, host).measure(job_of(transfer(Benchmark::h2d, case_bytes))).at(0);
  EXPECT_THAT(outcome.extras.host_numa_nodes, testing::ElementsAre(0, 1));
  EXPECT_THAT(outcome.placement_note, testing::Optional(HasSubstr("landed on node 1")));

  Case elsewhere = transfer(Benchmark::h2d, case_bytes);
  elsewhere.numa = "2";
  EXPECT_EQ(Harness(backend, host).measure(job_of(elsewhere)).at(0).status, Status::unsupported);
}

TEST(Harness, ALackOfMemoryAfterTheFirstOperationIsAFailure) {
  EXPECT_EQ(measure_with(Fault::runs_out_of_memory_midway, d2d(case_bytes)).status, Status::failed);
}

TEST(Harness, AnErrorOfTheApiCondemnsTheRunnerButWrongDataDoesNot) {
  const Outcome outcome = measure_with(Fault::reports_an_error, d2d(case_bytes));
  EXPECT_EQ(outcome.reason, "waiting: the device is on fire");
  EXPECT_TRUE(outcome.breaks_runner());
  EXPECT_FALSE(measure_with(Fault::drops_tail, d2d(case_bytes)).breaks_runner());
}

auto lacks_memory(const std::string& text) {
  return testing::ThrowsMessage<OutOfMemory>(HasSubstr(text));
}

TEST(MemoryCheck, GivesTheFiguresOfTheLimitThatIsPassed) {
  EXPECT_THAT(
      [] { require_memory(d2d(3 * gib), 0, {.device_bytes = 5 * gib}, std::nullopt); },
      lacks_memory("needs 6 GiB of device memory, but what is free on the device is 5 GiB"));
  EXPECT_THAT(
      [] { require_memory(d2d(3 * gib), 0, {.largest_allocation = 2 * gib}, std::nullopt); },
      lacks_memory("needs 3 GiB in one allocation, but the device's largest is 2 GiB"));
  EXPECT_THAT([] { require_memory(transfer(Benchmark::h2d, 3 * gib), 0, {}, 3 * gib); },
              lacks_memory("(3 GiB for buffers), but the machine and its cgroup leave 3 GiB"));
}

TEST(MemoryCheck, ABufferOfTheLargestAllocationHasNoRoomForItsSlots) {
  EXPECT_THAT([] { require_memory(d2d(gib), 256, {.largest_allocation = gib}, std::nullopt); },
              lacks_memory("with room to shift each repetition"));
}

TEST(MemoryCheck, ACpusDeviceBuffersCountAgainstTheHost) {
  EXPECT_NO_THROW(require_memory(d2d(3 * gib), 0, {}, gib));
  EXPECT_THAT([] { require_memory(d2d(3 * gib), 0, {.shares_host_memory = true}, 5 * gib); },
              lacks_memory("6 GiB for buffers"));
}

TEST(HostPages, AKernelOnPagesThatMovedToTheGpuGivesNoFigure) {
  struct MigratingHost final : Host {
    std::vector<unsigned> numa_nodes() const override { return {0}; }
    std::vector<unsigned> nodes_of(std::span<const std::byte> /*bytes*/) override { return {0, 1}; }
  } host;
  FaultyBackend backend(Fault::none);
  const Outcome outcome =
      Harness(backend, host)
          .measure(job_of(transfer(Benchmark::h2d, 4096, Memory::pageable, Method::kernel)))
          .at(0);
  EXPECT_EQ(outcome.status, Status::unsupported);
  EXPECT_THAT(outcome.reason, testing::HasSubstr("moved the host's pages"));
}

}  // namespace
}  // namespace gpubench::test
