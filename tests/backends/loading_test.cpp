// A soak's load must find a single bad operation, on the back end that this file is linked with.

#include "conformance.hpp"
#include "measure/load/node_load.hpp"
#include "support/tampered_backend.hpp"

namespace gpubench::test {
namespace {

class Loading : public Conformance {
 protected:
  // Both ends of a pair are the same device.
  [[nodiscard]] LapJob job() const {
    LapJob lap{.devices = {index}, .bytes = 256 * kib};
    if (api_name() == "cuda") {
      lap.devices.push_back(index);
      lap.pairs = {{0, 1}, {1, 0}};
    }
    return lap;
  }

  // Runs laps until that operation has been queued, and returns the failures of that very lap.
  std::vector<LapFailure> failures_with(Tampering tampering) {
    TamperedBackend tampered(*backend, tampering);
    NodeLoad load(tampered, host, [](std::size_t /*device*/) { return Facts{}; });
    std::vector<LapFailure> failures;
    while (failures.empty() && !tampered.has_struck()) {
      for (const GpuLap& gpu : load.run(job()).gpus) {
        std::ranges::copy(gpu.failures, std::back_inserter(failures));
      }
    }
    return failures;
  }

  static bool can_be_loaded() { return contains(names("cuda", "opencl"), api_name()); }

  Host host;
};

TEST_P(Loading, EveryLoadGivesARateOrTheDeviceIsRefused) {
  NodeLoad load(*backend, host, [](std::size_t /*device*/) { return Facts{}; });
  LapJob asked = job();
  asked.seconds = 0.05;
  const Lap lap = load.run(asked);
  const GpuLap& gpu = lap.gpus.front();
  if (!can_be_loaded()) {
    EXPECT_EQ(gpu.failures.at(0).kind, LapFailure::Kind::refused);
    return;
  }
  ASSERT_TRUE(gpu.failures.empty()) << gpu.failures.front().reason;
  EXPECT_GE(lap.seconds, 0.05);
  EXPECT_EQ(gpu.bytes, 256 * kib);
  EXPECT_EQ(gpu.rates[Load::peers].has_value(), api_name() == "cuda");
  const LapRate memory = gpu.rates[Load::memory].value();
  EXPECT_GE(memory.gb_per_s, memory.own_gb_per_s + (1.99 * gpu.rates[Load::host].value().gb_per_s));
}

TEST_P(Loading, OneFlippedBitInAThousandCopiesIsFoundInItsLap) {
  if (!can_be_loaded()) {
    GTEST_SKIP() << "it has no kernels that fill and compare";
  }
  for (const Tampered what :
       {Tampered::upload, Tampered::download, Tampered::copy, Tampered::kernel, Tampered::fill}) {
    const auto failures = failures_with({.what = what, .number = 1000});
    ASSERT_EQ(failures.size(), 1) << static_cast<int>(what);
    EXPECT_EQ(failures.front().kind, LapFailure::Kind::wrong_data);
    EXPECT_THAT(failures.front().reason,
                testing::HasSubstr("; 1 wrong word of 64 bits, in bit 2 ("));
  }
}

// Each place in the cycle of buffers and methods, the first and last of a lap among them.
TEST_P(Loading, AnyOneOperationThatIsLeftOutIsFound) {
  if (!can_be_loaded()) {
    GTEST_SKIP() << "it has no kernels that fill and compare";
  }
  for (const Tampered what : {Tampered::upload, Tampered::download, Tampered::copy,
                              Tampered::kernel, Tampered::fill, Tampered::comparison}) {
    for (const unsigned number : {7U, 8U, 9U, 10U, 11U, 12U}) {
      const auto failures = failures_with({.what = what, .number = number, .is_left_out = true});
      ASSERT_EQ(failures.size(), 1) << static_cast<int>(what) << " number " << number;
      EXPECT_EQ(failures.front().kind, LapFailure::Kind::wrong_data);
    }
  }
}

TEST_P(Loading, MoreThanIsFreeIsRefusedAndNoFault) {
  NodeLoad load(*backend, host, [](std::size_t /*device*/) { return Facts{}; });
  const Lap lap = load.run({.devices = {index}, .bytes = largest_size});
  EXPECT_EQ(lap.gpus.at(0).failures.at(0).kind, LapFailure::Kind::refused);
  EXPECT_THAT(lap.gpus.at(0).failures.at(0).reason, testing::HasSubstr("--size"));
}

INSTANTIATE_TEST_SUITE_P(On, Loading, testing::ValuesIn(split(device_kinds(), ',')),
                         [](const auto& kind) { return kind.param; });

}  // namespace
}  // namespace gpubench::test
