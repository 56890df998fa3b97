// What a runner keeps from one case to the next.

#include <latch>

#include "measure/harness.hpp"
#include "support/cases.hpp"

namespace gpubench::test {
namespace {

struct Ledger {
  std::atomic<int> pinned_buffers = 0;
  std::atomic<int> device_buffers = 0;
  std::atomic<int> opened = 0;
  // Each opening waits for the others.
  std::optional<std::latch> all_opening;
  bool is_portable = false;
};

// The host back end's, with a count of the buffers that are made for cases.
class CountingDevice final : public Device {
 public:
  CountingDevice(std::unique_ptr<Device> inner, Ledger& ledger)
      : inner_(std::move(inner)), ledger_(&ledger) {}

  Capabilities capabilities() override {
    Capabilities can = inner_->capabilities();
    if (ledger_->is_portable) {
      can.features.insert(Feature::portable_host_memory);
    }
    return can;
  }
  MemoryLimits memory_limits() override { return inner_->memory_limits(); }
  std::unique_ptr<HostBuffer> allocate_host(Memory kind, std::size_t bytes) override {
    ledger_->pinned_buffers += kind == Memory::pinned ? 1 : 0;
    return inner_->allocate_host(kind, bytes);
  }
  std::unique_ptr<DeviceBuffer> allocate_device(std::size_t bytes) override {
    ledger_->device_buffers += bytes >= allocation_unit ? 1 : 0;
    return inner_->allocate_device(bytes);
  }
  std::unique_ptr<DeviceBuffer> map_host(HostBuffer& buffer) override {
    return inner_->map_host(buffer);
  }
  std::unique_ptr<Queue> make_queue(Clock clock) override { return inner_->make_queue(clock); }

 private:
  std::unique_ptr<Device> inner_;
  Ledger* ledger_;
};

class Reusing : public testing::Test {
 protected:
  struct CountingBackend final : Backend {
    CountingBackend() { inner->discover(); }
    Discovery discover() override { return {}; }
    std::unique_ptr<Device> open(std::size_t index) override {
      ++ledger.opened;
      if (ledger.all_opening) {
        ledger.all_opening->arrive_and_wait();
      }
      if (index == 9) {
        throw DeviceError("it has fallen off the bus");
      }
      return std::make_unique<CountingDevice>(inner->open(0), ledger);
    }

    std::unique_ptr<Backend> inner = make_backend();
    Ledger ledger;
  };

  struct MeteredHost final : Host {
    std::optional<std::uint64_t> free_memory_bytes() override { return free_bytes(); }
    std::function<std::uint64_t()> free_bytes = [] { return 8 * gib; };
  };

  Outcome measure(const Case& work, std::size_t device = 0) {
    return harness.measure(job_of(work, {device}), {.batch_seconds = 0.0005}).at(0);
  }

  void expect_measured(const std::vector<Case>& cases, std::size_t device = 0) {
    for (const Case& work : cases) {
      EXPECT_EQ(measure(work, device).verified, true) << case_name(work);
    }
  }

  CountingBackend backend;
  Ledger* ledger = &backend.ledger;
  MeteredHost host;
  Harness harness{backend, host};
  Case upload = transfer(Benchmark::h2d, 4 * mib);
};

TEST_F(Reusing, BuffersOutliveCasesThatHaveNoUseForThem) {
  expect_measured({upload, transfer(Benchmark::h2d, 4 * mib, Memory::pageable), d2d(4 * mib),
                   transfer(Benchmark::d2h, 4 * mib), transfer(Benchmark::d2h, 100), square(mib)});
  EXPECT_EQ(ledger->pinned_buffers, 1);
  EXPECT_EQ(ledger->device_buffers, 2);
}

TEST_F(Reusing, ASweepPinsOnceIfItsLargestSizeIsKnown) {
  harness.expect_pinned(8 * mib);
  expect_measured({transfer(Benchmark::h2d, 100), upload, transfer(Benchmark::d2h, 8 * mib)});
  EXPECT_EQ(ledger->pinned_buffers, 1);
}

TEST_F(Reusing, ABufferIsNeverLentToAnotherPlaceOrToADeviceThatCannotUseIt) {
  Case elsewhere = upload;
  elsewhere.numa = "any";
  expect_measured({upload, elsewhere});
  EXPECT_EQ(ledger->pinned_buffers, 2);
  EXPECT_EQ(ledger->device_buffers, 2);
  expect_measured({upload}, 1);
  EXPECT_EQ(ledger->pinned_buffers, 3);
  ledger->is_portable = true;
  expect_measured({upload}, 2);
  expect_measured({upload}, 3);
  EXPECT_EQ(ledger->pinned_buffers, 4);
}

TEST_F(Reusing, SpareBuffersAreFreedBeforeACaseIsSkippedForMemory) {
  expect_measured({upload});
  host.free_bytes = [looks = 0]() mutable { return ++looks == 1 ? mib : 8 * gib; };
  expect_measured({d2d(mib), upload});
  EXPECT_EQ(ledger->pinned_buffers, 2);
}

TEST_F(Reusing, FlowsAtOnceMustAllFitAlthoughNoneHasTouchedItsPages) {
  host.free_bytes = [] { return 500 * mib; };
  Case work = d2d(100 * mib);
  work.together = true;
  EXPECT_THAT(harness.measure(job_of(work, {0, 1})).at(1).reason,
              testing::HasSubstr("too little memory"));
}

TEST_F(Reusing, DevicesAreOpenedSideBySideAndStayOpen) {
  ledger->all_opening.emplace(3);
  EXPECT_THAT(harness.measure({.devices = {0, 1, 2}}), testing::IsEmpty());
  ledger->all_opening.reset();
  expect_measured({d2d(100)}, 2);
  EXPECT_EQ(ledger->opened, 3);
  EXPECT_THROW(harness.measure({.devices = {3, 9}}), DeviceError);
}

}  // namespace
}  // namespace gpubench::test
