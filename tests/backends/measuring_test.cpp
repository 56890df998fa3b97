// Every benchmark through the harness, on the back end that this file is linked with.

#include "conformance.hpp"
#include "model/benchmarks.hpp"
#include "model/limits.hpp"

namespace gpubench::test {
namespace {

class Measuring : public Conformance {
 protected:
  Outcome measure(const Case& work) { return harness.measure(job_of(work, {index})).at(0); }

  static void expect_ok(const Outcome& outcome, const Case& work) {
    EXPECT_EQ(outcome.status, Status::ok) << case_name(work) << ": " << outcome.reason;
    EXPECT_EQ(outcome.verified, true);
    EXPECT_GE(outcome.samples.size(), 5);
  }

  Outcome expect_verified(const Case& work) {
    Outcome outcome = measure(work);
    if (supports(work)) {
      expect_ok(outcome, work);
    } else {
      EXPECT_EQ(outcome.status, Status::unsupported) << case_name(work);
    }
    return outcome;
  }

  bool has_second_device() const {
    return index + 1 < discovery.devices.size() &&
           discovery.devices[index + 1].kind == discovery.devices[index].kind;
  }

  static bool can_pair() {
    return api_name() == "cuda" || (api_name() == "opencl" && GetParam() == "cpu");
  }

  bool has_pinned_memory = !contains(names("openmp", "openacc"), api_name());
  Memory best_memory = has_pinned_memory ? Memory::pinned : Memory::pageable;
  RealHost host{discovery.devices, load_topology()};
  Harness harness{*backend, host};
};

TEST_P(Measuring, EveryCopyWithEveryWaitAndClock) {
  for (Case work : {transfer(Benchmark::h2d, 1), transfer(Benchmark::h2d, 1025, Memory::pageable),
                    transfer(Benchmark::d2h, 1023), transfer(Benchmark::d2h, 1, Memory::pageable),
                    d2d(mib + 1)}) {
    for (const Wait wait : {Wait::batch, Wait::each}) {
      for (const Clock clock : {Clock::host, Clock::device}) {
        work.wait = wait;
        work.clock = clock;
        expect_verified(work);
      }
    }
  }
}

TEST_P(Measuring, AGpuStaysUnderItsLimitsAndACpuIsGivenNone) {
  for (const Case& work : {transfer(Benchmark::h2d, 16 * mib, best_memory), d2d(256 * mib)}) {
    const Outcome outcome = expect_verified(work);
    DeviceInfo card = host.devices().at(index);
    card.facts.absorb(outcome.under_load);
    const auto percent = percent_of_limit(
        {.device = card.id(), .work = work, .status = Status::ok, .rounds = {outcome.samples}},
        {card});
    if (card.kind == DeviceKind::cpu) {
      EXPECT_EQ(card.facts, Facts{});
      EXPECT_EQ(percent, std::nullopt);
    } else if (card.vendor_id == nvidia_vendor_id && card.facts.link_max_width &&
               !card.is_mig_slice()) {
      EXPECT_THAT(percent, testing::Optional(testing::AllOf(testing::Gt(1), testing::Le(100))));
      EXPECT_TRUE(outcome.under_load.clock_mhz);
    } else if (!percent) {
      ASSERT_FALSE(is_required(api_name() + ":gpu"));
      GTEST_SKIP() << "this GPU's limit is not known";
    } else {
      EXPECT_LE(*percent, 100);
    }
  }
}

TEST_P(Measuring, EveryKindOfMemoryByCallAndByKernel) {
  for (const Memory memory : {Memory::pinned, Memory::pageable, Memory::registered,
                              Memory::write_combined, Memory::huge_pages}) {
    for (const Method method : {Method::api, Method::kernel}) {
      for (const Benchmark benchmark : {Benchmark::h2d, Benchmark::d2h}) {
        Case work = transfer(benchmark, 70'001, memory, method);
        work.offset = benchmark == Benchmark::h2d ? 3 : 4100;
        const Outcome outcome = expect_verified(work);
        if (memory != Memory::huge_pages) {
          EXPECT_EQ(outcome.extras.huge_pages_granted, std::nullopt);
        }
      }
    }
  }
}

TEST_P(Measuring, PiecesOfAnySizeAndAlignmentByEveryMethod) {
  using enum Benchmark;
  for (const Benchmark benchmark : {h2d, d2h, d2d}) {
    for (const Method method : {Method::api, Method::batch, Method::kernel}) {
      for (const auto& [count, piece] :
           {std::pair{1U, 1U}, {37U, 3U}, {301U, 20U}, {130U, 16400U}}) {
        Case work = in_pieces(benchmark, method, count, piece);
        work.offset = benchmark == d2h && piece == 20 ? 4 : 0;
        expect_verified(work);
      }
    }
  }
}

TEST_P(Measuring, RowsOfAnyLengthAndPitch) {
  using enum Benchmark;
  for (const Benchmark benchmark : {h2d, d2h, d2d}) {
    for (Case work : {in_pieces(benchmark, Method::api, 100, 8, 4099),
                      in_pieces(benchmark, Method::api, 33, 100, 100),
                      in_pieces(benchmark, Method::api, 2, 8, benchmark == d2d ? 4 * mib : kib),
                      in_pieces(benchmark, Method::api, 3, mib + 1, (2 * mib) + 5)}) {
      work.offset = benchmark == d2d ? 0 : 3;
      work.memory = work.memory && work.piece == 100 ? Memory::pageable : work.memory;
      expect_verified(work);
    }
  }
}

TEST_P(Measuring, EveryCopyOnSeveralQueues) {
  using enum Benchmark;
  for (Case work :
       {transfer(h2d, mib + 7), transfer(d2h, 777), transfer(duplex, mib),
        transfer(d2h, mib, Memory::pinned, Method::kernel), test::d2d(3 * mib),
        in_pieces(h2d, Method::api, 100, 1000), in_pieces(d2h, Method::batch, 100, 512),
        in_pieces(d2d, Method::kernel, 3, 4096), in_pieces(d2h, Method::api, 50, 70, 99)}) {
    work.queues = 3;
    expect_verified(work);
  }
}

TEST_P(Measuring, RereadingBuffersSmallerAndLargerThanTheReadersSlices) {
  for (const std::uint64_t bytes : {(16 * kib) + 16, (3 * mib) + 48}) {
    expect_verified({.benchmark = Benchmark::reread, .bytes = bytes});
  }
}

TEST_P(Measuring, StagedCopiesOfAnySizeAndAlignment) {
  for (const std::uint64_t bytes : {std::uint64_t{1}, mib - 1, (37 * mib) + 5}) {
    for (const Benchmark benchmark : {Benchmark::h2d, Benchmark::d2h}) {
      Case work = transfer(benchmark, bytes, Memory::pageable, Method::staged);
      work.offset = 7;
      EXPECT_EQ(expect_verified(work).status == Status::ok, has_pinned_memory);
    }
  }
}

TEST_P(Measuring, SupportsWhatEveryBackEndMust) {
  Case trip = round_trip(mib, Method::serial);
  trip.memory = Memory::pageable;
  for (const Case& work : {transfer(Benchmark::h2d, mib, Memory::pageable),
                           transfer(Benchmark::d2h, mib, Memory::pageable), d2d(mib), square(mib),
                           square(mib, ElementType::c64, Method::naive), trip}) {
    expect_ok(measure(work), work);
  }
  for (const Benchmark benchmark : {Benchmark::h2d, Benchmark::duplex}) {
    const Outcome outcome = measure(transfer(benchmark, mib));
    EXPECT_EQ(outcome.status, has_pinned_memory ? Status::ok : Status::unsupported)
        << outcome.reason;
  }
}

TEST_P(Measuring, DuplexGivesEachDirection) {
  for (const Method method : {Method::api, Method::kernel}) {
    Case work = transfer(Benchmark::duplex, mib + 3, Memory::pinned, method);
    const Outcome outcome = expect_verified(work);
    EXPECT_EQ(outcome.extras.forward_gb_per_s > 0, supports(work));
    EXPECT_EQ(outcome.extras.reverse_gb_per_s > 0, supports(work));
    work.clock = Clock::device;
    EXPECT_EQ(measure(work).status, Status::unsupported);
  }
}

TEST_P(Measuring, EverySquare) {
  for (const ElementType type : {ElementType::f32, ElementType::f64, ElementType::c64}) {
    for (const Method method : {Method::tuned, Method::scalar, Method::naive}) {
      expect_verified(square(1025 * element_bytes(type), type, method));
    }
    expect_verified(square((33 * mib) + 24, type));
  }
}

TEST_P(Measuring, EveryRoundTrip) {
  for (const Method method : {Method::serial, Method::pipelined, Method::zero_copy}) {
    for (const std::uint64_t bytes : {std::uint64_t{4}, (5 * mib) + 4}) {
      Case work = round_trip(bytes, method);
      work.offset = 16;
      expect_verified(work);
    }
  }
}

TEST_P(Measuring, KernelsThatOnlyCopyReadWriteOrChase) {
  for (const std::uint64_t bytes : {std::uint64_t{1}, (3 * mib) + 7}) {
    expect_verified({.benchmark = Benchmark::d2d, .method = Method::kernel, .bytes = bytes});
    expect_verified({.benchmark = Benchmark::read, .bytes = bytes});
    expect_verified({.benchmark = Benchmark::write, .bytes = bytes});
  }
  for (const Memory memory : {Memory::pinned, Memory::device}) {
    expect_verified(chase(128, memory));
    expect_verified(chase(1025 * chase_stride, memory));
  }
}

TEST_P(Measuring, ALaunchHasNothingToVerify) {
  const Outcome outcome = measure({.benchmark = Benchmark::launch, .wait = Wait::each});
  EXPECT_EQ(outcome.status, Status::ok) << outcome.reason;
  EXPECT_EQ(outcome.verified, std::nullopt);
}

TEST_P(Measuring, BulkCopiesOfAnySize) {
  for (const std::uint64_t bytes : {1UL, 16UL, 16 * kib, (16 * kib) + 15, (33 * mib) + 17}) {
    expect_verified({.benchmark = Benchmark::d2d, .method = Method::tma, .bytes = bytes});
  }
}

// With a second device of the same kind if there is one, else with the first at both ends.
TEST_P(Measuring, CopiesAndLoadsBetweenDevices) {
  const bool has_two = has_second_device();
  std::vector cases{chase(1025 * chase_stride, Memory::peer)};
  for (const Benchmark benchmark : {Benchmark::p2p, Benchmark::p2p_duplex}) {
    for (const Method method : traits_of(benchmark).methods) {
      cases.push_back({.benchmark = benchmark, .method = method, .bytes = (3 * mib) + 1});
    }
  }
  for (const Case& work : cases) {
    const Outcome outcome =
        harness.measure(job_of(work, {index, has_two ? index + 1 : index})).at(0);
    const bool lacks_access = has_two && api_name() == "cuda" && !uses_copy_call(work) &&
                              outcome.status == Status::unsupported;
    if (!can_pair() || lacks_access || !supports(work)) {
      EXPECT_EQ(outcome.status, Status::unsupported);
      continue;
    }
    expect_ok(outcome, work);
    EXPECT_TRUE(outcome.extras.direct_peer_access.has_value());
    EXPECT_EQ(outcome.extras.reverse_gb_per_s.has_value(), is_duplex(work));
  }
}

// Flows that share their source sleep while they wait.
TEST_P(Measuring, CopiesFromOneDeviceAtOnce) {
  const Case work{.benchmark = Benchmark::p2p,
                  .method = Method::api,
                  .bytes = (3 * mib) + 1,
                  .pattern = PeerPattern::from_one};
  const Job job{.devices = {index, index, has_second_device() ? index + 1 : index},
                .flows = {{.peer = 1, .work = work}, {.peer = 2, .work = work}}};
  for (const Outcome& outcome : harness.measure(job)) {
    if (can_pair()) {
      expect_ok(outcome, work);
      EXPECT_GT(outcome.extras.together_gb_per_s, 0);
    } else {
      EXPECT_EQ(outcome.status, Status::unsupported);
    }
  }
}

TEST_P(Measuring, SkipsWhatDoesNotFitAndGoesOn) {
  const Outcome outcome = measure(d2d(512 * kib * gib));
  EXPECT_EQ(outcome.status, Status::skipped);
  EXPECT_THAT(outcome.reason, testing::HasSubstr("1 PiB"));
  expect_verified(d2d(8));
}

INSTANTIATE_TEST_SUITE_P(On, Measuring, testing::ValuesIn(split(device_kinds(), ',')),
                         [](const auto& kind) { return kind.param; });

// A test for each case, since on a slow CPU they take minutes together.
class PastFourGibibytes : public Measuring {
 protected:
  static constexpr std::uint64_t size = (4 * gib) + 4104;

  void expect_ok_if_it_fits(const Case& work) {
    // LargeBuffers tries the other back ends on a CPU.
    if (GetParam() == "cpu" && !(api_name() == "host" && is_required("large"))) {
      GTEST_SKIP() << "slow on a CPU; \"large\" in GPUBENCH_TEST_REQUIRE runs it for host";
    }
    const Outcome outcome = measure(work);
    if (outcome.status == Status::skipped) {
      GTEST_SKIP() << outcome.reason;
    }
    expect_ok(outcome, work);
  }
};

TEST_P(PastFourGibibytes, Uploads) {
  expect_ok_if_it_fits(transfer(Benchmark::h2d, size, best_memory));
}

TEST_P(PastFourGibibytes, DownloadsToPageableMemory) {
  expect_ok_if_it_fits(transfer(Benchmark::d2h, size, Memory::pageable,
                                has_pinned_memory ? Method::staged : Method::api));
}

TEST_P(PastFourGibibytes, CopiesByCall) {
  expect_ok_if_it_fits(d2d(size));
}

TEST_P(PastFourGibibytes, CopiesByKernel) {
  expect_ok_if_it_fits({.benchmark = Benchmark::d2d, .method = Method::kernel, .bytes = size});
}

TEST_P(PastFourGibibytes, Reads) {
  expect_ok_if_it_fits({.benchmark = Benchmark::read, .bytes = size});
}

TEST_P(PastFourGibibytes, Writes) {
  expect_ok_if_it_fits({.benchmark = Benchmark::write, .bytes = size});
}

TEST_P(PastFourGibibytes, Squares) {
  expect_ok_if_it_fits(square(size));
}

TEST_P(PastFourGibibytes, SquaresComplexNumbersNaively) {
  expect_ok_if_it_fits(square(size, ElementType::c64, Method::naive));
}

INSTANTIATE_TEST_SUITE_P(On, PastFourGibibytes, testing::ValuesIn(split(device_kinds(), ',')),
                         [](const auto& kind) { return kind.param; });

}  // namespace
}  // namespace gpubench::test
