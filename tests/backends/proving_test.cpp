// Work that is left undone must fail its case, on the back end that this file is linked with.

#include "conformance.hpp"
#include "support/faulty_backend.hpp"

namespace gpubench::test {
namespace {

class Proving : public Conformance {
 protected:
  // Past the size that is left to the host, and three pieces of a pipelined round trip.
  static constexpr std::uint64_t bytes = mib + (64 * kib) + 16;

  Outcome measure(Fault fault, const Case& work, std::optional<Command> only = std::nullopt) const {
    FaultyBackend faulty(fault, only, index);
    Host host;
    // Long enough for many operations a batch, on a slow and crowded CPU too.
    const Pace pace{.batch_seconds = fault == Fault::none ? 0.001 : 0.02};
    // Device 0 has the fault, and must be the one that does the work.
    std::vector<std::size_t> devices{0};
    if (has_peer(work)) {
      devices.insert(work.method == Method::kernel ? devices.begin() : devices.end(), 1);
    }
    return Harness(faulty, host).measure(job_of(work, devices), pace).at(0);
  }

  void expect_to_pass(const Case& work) const {
    const Outcome outcome = measure(Fault::none, work);
    EXPECT_EQ(outcome.verified, true) << case_name(work) << ": " << outcome.reason;
  }

  void expect_to_fail(Fault fault, const Case& work, const std::string& reason = "",
                      std::optional<Command> only = std::nullopt) const {
    const Outcome outcome = measure(fault, work, only);
    EXPECT_EQ(outcome.verified, false)
        << case_name(work) << " with " << name_of(fault) << ": " << outcome.reason;
    EXPECT_THAT(outcome.reason, testing::HasSubstr(reason));
  }

  void expect_every_case_to_fail(Fault fault) const {
    const bool can_pair = device->capabilities().benchmarks.contains(Benchmark::p2p);
    for (const Case& work : cases_that_move(bytes)) {
      // A staged copy waits for every chunk, so each is the first of its batch.
      const bool is_spared =
          fault == Fault::drops_all_but_the_first && work.method == Method::staged;
      if (!supports(work) || (has_peer(work) && !can_pair) || is_spared) {
        continue;
      }
      if (fault == Fault::none) {
        expect_to_pass(work);
      } else {
        expect_to_fail(fault, work);
      }
    }
  }

  static bool has_checking_kernels() { return contains(names("cuda", "opencl"), api_name()); }
};

TEST_P(Proving, NothingFailsWithoutAFault) {
  expect_every_case_to_fail(Fault::none);
}

TEST_P(Proving, DroppingEverySecondOperationFails) {
  expect_every_case_to_fail(Fault::drops_every_second);
}

TEST_P(Proving, DroppingEveryTenthOperationFails) {
  expect_every_case_to_fail(Fault::drops_every_tenth);
}

TEST_P(Proving, DroppingAllButTheFirstOperationFails) {
  expect_every_case_to_fail(Fault::drops_all_but_the_first);
}

TEST_P(Proving, MostlyMovingTheHeadFails) {
  expect_every_case_to_fail(Fault::mostly_moves_the_head);
}

TEST_P(Proving, MostlyMovingTheTailFails) {
  expect_every_case_to_fail(Fault::mostly_moves_the_tail);
}

TEST_P(Proving, PiecesThatAreLeftOutOrOutOfOrderFail) {
  for (const Benchmark benchmark : {Benchmark::h2d, Benchmark::d2h, Benchmark::d2d}) {
    for (const Method method : {Method::api, Method::batch, Method::kernel}) {
      const Case work = in_pieces(benchmark, method, 20, 1000);
      if (!supports(work)) {
        continue;
      }
      expect_to_pass(work);
      expect_to_fail(Fault::drops_every_tenth, work);
      expect_to_fail(Fault::ignores_the_order, work);
      if (method != Method::kernel) {
        expect_to_fail(Fault::swaps_two_pieces, work, "at offset 6000: ");
      }
    }
  }
}

TEST_P(Proving, RowsThatAreLeftOutOrTouchTheirGapsFail) {
  for (const Benchmark benchmark : {Benchmark::h2d, Benchmark::d2h, Benchmark::d2d}) {
    const Case work = in_pieces(benchmark, Method::api, 20, 1000, 1500);
    if (!supports(work)) {
      GTEST_SKIP() << api_name() << " has no 2D copy";
    }
    expect_to_pass(work);
    expect_to_fail(Fault::drops_every_tenth, work);
    expect_to_fail(Fault::drops_tail, work);
    for (const Fault fault : {Fault::overruns_rows, Fault::copies_the_gaps}) {
      expect_to_fail(fault, work, "at offset 1000: expected 0xa5, got 0x5a");
    }
  }
}

TEST_P(Proving, EachQueueIsProven) {
  Case work = d2d(bytes);
  work.queues = 3;
  if (!supports(work)) {
    GTEST_SKIP() << api_name() << " has no queues";
  }
  expect_to_pass(work);
  expect_to_fail(Fault::drops_every_tenth, work);
}

TEST_P(Proving, RereadingLessThanAllFails) {
  const Case work{.benchmark = Benchmark::reread, .bytes = 64 * kib};
  if (!supports(work)) {
    GTEST_SKIP() << api_name() << " has no such kernel";
  }
  expect_to_fail(Fault::drops_every_second, work, "in the checksum");
  expect_to_fail(Fault::mostly_moves_the_head, work, "in the checksum");
}

TEST_P(Proving, EachStepOfARoundTripIsProven) {
  for (const Method method : {Method::serial, Method::pipelined}) {
    Case work = round_trip(bytes, method);
    work.memory = supports(work) ? Memory::pinned : Memory::pageable;
    for (const Command step : {Command::upload, Command::kernel, Command::download}) {
      if (supports(work)) {
        expect_to_fail(Fault::drops_every_tenth, work, "", step);
      }
    }
  }
}

TEST_P(Proving, ABatchThatOutrunsASingleOperationFails) {
  const bool is_gpu = GetParam() == "gpu";
  if (!is_gpu && api_name() != "host") {
    GTEST_SKIP() << "the rule is for GPUs, and only host's calls are steady enough to pose as one";
  }
  expect_to_fail(Fault::leaves_out_what_is_overwritten,
                 transfer(Benchmark::h2d, is_gpu ? 32 * mib : 16 * mib, Memory::pageable),
                 "so most were cut short");
}

TEST_P(Proving, OneFlippedBitInOneSampleIsCountedAndNamed) {
  if (GetParam() == "gpu" && !has_checking_kernels()) {
    GTEST_SKIP() << "checking all of every sample is not cheap here";
  }
  expect_to_fail(
      Fault::flips_a_bit_once, d2d(bytes),
      "; 1 wrong word of 64 bits, in bit 0 (in the device's memory, after a timed batch)");
}

TEST_P(Proving, TheCheckingKernelIsNotTrustedBlindly) {
  if (!has_checking_kernels()) {
    GTEST_SKIP() << api_name() << " checks on the host";
  }
  expect_to_fail(Fault::checker_sees_only_the_head, d2d(bytes),
                 "3 wrong words were planted in the device's memory, and it found 1");
  expect_to_fail(Fault::checker_never_runs, d2d(bytes), "1 were started, and 0 ended");
  EXPECT_EQ(measure(Fault::has_no_checking_kernels, d2d(bytes)).verified, true);
}

TEST_P(Proving, TheKernelsAgreeWithTheHostOnEveryPattern) {
  if (!has_checking_kernels()) {
    GTEST_SKIP() << api_name() << " checks on the host";
  }
  // As a GPU, so that a CPU too passes large host buffers through its kernels.
  const auto gpu = with_fault(backend->open(index), Fault::poses_as_gpu);
  constexpr std::size_t most = (33 * mib) + 8;
  const auto on_device = gpu->allocate_device(most);
  const auto on_host = gpu->allocate_host(Memory::pinned, most);
  KernelChecker kernels(*gpu);
  Checker checker(*gpu, 2);

  const auto expect_agreement = [&](const Region& region, const Pattern& pattern) {
    ASSERT_TRUE(kernels.suits(region, pattern));
    kernels.fill(region, pattern);
    EXPECT_FALSE(checker.compare_on_host(region, pattern));
    EXPECT_EQ(kernels.compare(region, pattern).bits, 0);
    const std::size_t last = (region.bytes - 1) / 8 * 8;
    checker.fill(region.part(last, region.bytes - last), pattern.after(last).inverted());
    const auto found = kernels.compare(region, pattern);
    EXPECT_EQ(found.words, 1);
    EXPECT_EQ(found.bits, ~std::uint64_t{0} >> (8 * (8 - (region.bytes - last))));
  };
  const Pattern bits = Pattern::source_of(d2d(mib));
  for (const Pattern& pattern : {bits, bits.ramp(), bits.inverted().after(40 * gib)}) {
    expect_agreement({.buffer = on_device.get(), .offset = 256, .bytes = mib + 3}, pattern);
  }
  for (const ElementType type : {ElementType::f32, ElementType::f64, ElementType::c64}) {
    const Pattern numbers = Pattern::source_of(square(mib, type));
    for (const Pattern& pattern : {numbers, numbers.squared()}) {
      if (supports(square(mib, type))) {
        expect_agreement({.buffer = on_device.get(), .bytes = mib + 8}, pattern);
      }
    }
  }
  expect_agreement({.buffer = on_host.get(), .offset = 3, .bytes = most - 3, .is_pinned = true},
                   bits);
}

INSTANTIATE_TEST_SUITE_P(On, Proving, testing::ValuesIn(split(device_kinds(), ',')),
                         [](const auto& kind) { return kind.param; });

}  // namespace
}  // namespace gpubench::test
