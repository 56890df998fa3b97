// What every back end must do. This file is linked with each in turn.

#include <complex>
#include <cstring>
#include <future>

#include "core/stopwatch.hpp"
#include "machine/memory.hpp"
#include "measure/harness.hpp"
#include "support/cases.hpp"

namespace gpubench::test {
namespace {

using Bytes = std::vector<std::byte>;

constexpr std::array all_types{ElementType::f32, ElementType::f64, ElementType::c64};
constexpr std::array square_methods{Method::tuned, Method::scalar, Method::naive};
constexpr std::byte untouched{0xA5};

Bytes counting_bytes(std::size_t size) {
  Bytes bytes(size);
  for (std::size_t i = 0; i < size; ++i) {
    bytes[i] = static_cast<std::byte>(i % 251);
  }
  return bytes;
}

class Conformance : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    discovery = backend->discover();
    const auto found = std::ranges::find(
        discovery.devices, parse_name<DeviceKind>("kind", GetParam()), &DeviceInfo::kind);
    if (found == discovery.devices.end()) {
      ASSERT_FALSE(is_required(API_NAME ":" + GetParam())) << discovery.reason().value_or("");
      GTEST_SKIP() << API_NAME " has no " << GetParam() << " here";
    }
    index = static_cast<std::size_t>(found - discovery.devices.begin());
    device = backend->open(index);
    queue = device->make_queue(Clock::host);
  }

  std::unique_ptr<DeviceBuffer> on_device(std::span<const std::byte> bytes) const {
    auto buffer = device->allocate_device(bytes.size());
    queue->upload({buffer.get()}, bytes);
    queue->wait();
    return buffer;
  }

  Bytes from_device(DeviceBuffer& buffer, std::size_t size) const {
    Bytes bytes(size);
    queue->download(bytes, {&buffer});
    queue->wait();
    return bytes;
  }

  bool supports(const Case& work) const {
    try {
      device->require_support(work);
      return true;
    } catch (const Unsupported&) {
      return false;
    }
  }

  // With a reference of its own, and with room after the output that must stay as it is.
  template <class T>
  void expect_squares(ElementType type, T unit) const {
    for (const std::size_t count : {1U, 2U, 3U, 24U, 26U, 1023U, 1024U, 1025U, 300'001U}) {
      std::vector<T> in(count);
      Bytes expected((count * sizeof(T)) + 64, untouched);
      for (std::size_t i = 0; i < count; ++i) {
        in[i] = unit * static_cast<float>((i % 509) + 2);
        const T squared = in[i] * in[i];
        std::memcpy(&expected[i * sizeof(T)], &squared, sizeof(T));
      }
      const auto source = on_device(std::as_bytes(std::span{in}));
      for (const Method method : square_methods) {
        const auto out = on_device(Bytes(expected.size(), untouched));
        queue->square({.out = out.get(),
                       .in = source.get(),
                       .elements = count,
                       .type = type,
                       .method = method});
        EXPECT_TRUE(from_device(*out, expected.size()) == expected)
            << count << " elements, " << name_of(method);
      }
    }
  }

  Outcome measure(const Case& work) {
    return harness.measure(work, free_memory_bytes(SystemFiles{}));
  }

  void expect_verified(const Case& work) {
    const Outcome outcome = measure(work);
    if (!supports(work)) {
      EXPECT_EQ(outcome.status, Status::unsupported);
      return;
    }
    EXPECT_EQ(outcome.status, Status::ok) << case_name(work) << ": " << outcome.reason;
    EXPECT_EQ(outcome.verified, true);
    EXPECT_GE(outcome.samples.size(), 5);
  }

  std::unique_ptr<Backend> backend = make_backend();
  Discovery discovery;
  std::size_t index = 0;
  std::unique_ptr<Device> device;
  std::unique_ptr<Queue> queue;
  ThreadPool threads{4};
  Harness harness{[this] { return backend->open(index); }, threads};
};

TEST_P(Conformance, DescribesItsDevicesWithGpusFirst) {
  EXPECT_TRUE(std::ranges::is_partitioned(
      discovery.devices, [](const DeviceInfo& info) { return info.kind == DeviceKind::gpu; }));
  EXPECT_FALSE(discovery.devices[index].name.empty());
  EXPECT_GT(discovery.devices[index].memory_bytes, 64 * mib);
}

TEST_P(Conformance, CopiesInOrderExactlyTheBytesAskedFor) {
  for (const Memory kind : {Memory::pinned, Memory::pageable}) {
    for (const std::size_t size : {1U, 1023U, 1025U, 3'000'001U}) {
      const Bytes data = counting_bytes(size);
      const auto up = device->allocate_host(kind, size);
      const auto down = device->allocate_host(kind, size);
      std::ranges::copy(data, up->bytes().begin());
      Bytes expected(size + 64, untouched);
      const auto first = on_device(expected);
      const auto second = on_device(expected);

      queue->upload({.buffer = first.get(), .offset = 3}, up->bytes());
      queue->copy({.buffer = second.get(), .offset = 17}, {.buffer = first.get(), .offset = 3},
                  size);
      queue->download(down->bytes(), {.buffer = second.get(), .offset = 17});
      queue->wait();

      EXPECT_TRUE(std::ranges::equal(down->bytes(), data)) << size;
      std::ranges::copy(data, expected.begin() + 17);
      EXPECT_TRUE(from_device(*second, expected.size()) == expected) << size;
    }
  }
}

TEST_P(Conformance, SquaresFloatsAtAwkwardSizes) {
  expect_squares(ElementType::f32, -0.25F);
}

TEST_P(Conformance, SquaresDoublesAtAwkwardSizes) {
  if (!supports(square(8, ElementType::f64))) {
    GTEST_SKIP() << "the device has no double precision";
  }
  expect_squares(ElementType::f64, 1.0 / 3);
}

TEST_P(Conformance, SquaresComplexNumbersAtAwkwardSizes) {
  expect_squares(ElementType::c64, std::complex<float>{0.5F, -1.5F});
}

TEST_P(Conformance, SeparateQueuesWorkFromSeparateThreads) {
  const auto square_and_fetch = [&](float value) {
    const auto own_queue = device->make_queue(Clock::host);
    std::vector<float> values(mib, value);
    const auto in = device->allocate_device(mib * sizeof(float));
    const auto out = device->allocate_device(mib * sizeof(float));
    own_queue->upload({in.get()}, std::as_bytes(std::span{values}));
    own_queue->square({.out = out.get(), .in = in.get(), .elements = mib, .method = Method::tuned});
    own_queue->download(std::as_writable_bytes(std::span{values}), {out.get()});
    own_queue->wait();
    return std::ranges::count(values, value * value);
  };
  auto other = std::async(std::launch::async, square_and_fetch, 3.0F);
  EXPECT_EQ(square_and_fetch(5.0F), mib);
  EXPECT_EQ(other.get(), mib);
}

TEST_P(Conformance, TheDeviceClockLiesWithinTheHostsOrIsUnsupported) {
  const Bytes data = counting_bytes(8 * mib);
  const auto from = on_device(data);
  const auto to = device->allocate_device(data.size());
  const auto timed = device->make_queue(Clock::device);
  int calls = 0;
  const auto copy = [&] {
    ++calls;
    timed->copy({to.get()}, {from.get()}, data.size());
  };
  Case work = d2d(data.size());
  work.clock = Clock::device;
  if (!supports(work)) {
    EXPECT_THROW(timed->time_on_device(3, copy), Unsupported);
    return;
  }
  const Stopwatch host_clock;
  const double seconds = timed->time_on_device(3, copy);
  EXPECT_LE(seconds, host_clock.seconds() * 1.01);
  // No memory moves 100 TB/s, so this catches a wrong unit.
  EXPECT_GT(seconds, 3 * static_cast<double>(traffic_bytes(work)) / 100e12);
  EXPECT_EQ(calls, 3);
}

TEST_P(Conformance, MeasuresEveryCopyWithEveryWaitAndClock) {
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

TEST_P(Conformance, MeasuresEverySquare) {
  for (const ElementType type : all_types) {
    for (const Method method : square_methods) {
      expect_verified(square(1025 * element_bytes(type), type, method));
    }
    expect_verified(square(Checker::chunk_bytes + 24, type));
  }
}

TEST_P(Conformance, SkipsWhatDoesNotFitAndGoesOn) {
  const Outcome outcome = measure(d2d(512 * kib * gib));
  EXPECT_EQ(outcome.status, Status::skipped);
  EXPECT_THAT(outcome.reason, testing::HasSubstr("1 PiB"));
  expect_verified(d2d(8));
}

TEST_P(Conformance, WorksPastFourGibibytes) {
  if (GetParam() == "cpu" && !is_required("large")) {
    GTEST_SKIP() << "slow on a CPU; add \"large\" to GPUBENCH_TEST_REQUIRE to run it";
  }
  constexpr std::uint64_t size = (4 * gib) + 4104;
  for (const Case& work :
       {transfer(Benchmark::h2d, size), transfer(Benchmark::d2h, size, Memory::pageable), d2d(size),
        square(size), square(size, ElementType::c64, Method::naive)}) {
    const Outcome outcome = measure(work);
    if (outcome.status == Status::skipped) {
      GTEST_SKIP() << outcome.reason;
    }
    EXPECT_EQ(outcome.verified, true) << case_name(work) << ": " << outcome.reason;
  }
}

INSTANTIATE_TEST_SUITE_P(On, Conformance, testing::ValuesIn(split(DEVICE_KINDS, ',')),
                         [](const auto& kind) { return kind.param; });

}  // namespace
}  // namespace gpubench::test
