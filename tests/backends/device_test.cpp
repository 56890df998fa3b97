// The Device interface itself, against references that owe nothing to the harness.

#include <complex>
#include <cstring>
#include <future>

#include "base/stopwatch.hpp"
#include "conformance.hpp"

namespace gpubench::test {
namespace {

using Bytes = std::vector<std::byte>;

constexpr std::array square_methods{Method::tuned, Method::scalar, Method::naive};
constexpr std::byte untouched{0xA5};

Bytes counting_bytes(std::size_t size) {
  Bytes bytes(size);
  for (std::size_t i = 0; i < size; ++i) {
    bytes[i] = static_cast<std::byte>(i % 251);
  }
  return bytes;
}

class Interface : public Conformance {
 protected:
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
        queue->launch(SquareKernel{.out = {out.get()},
                                   .in = {source.get()},
                                   .elements = count,
                                   .type = type,
                                   .method = method});
        EXPECT_TRUE(from_device(*out, expected.size()) == expected)
            << count << " elements, " << name_of(method);
      }
    }
  }
};

TEST_P(Interface, DescribesItsDevicesWithGpusFirst) {
  EXPECT_TRUE(std::ranges::is_partitioned(
      discovery.devices, [](const DeviceInfo& info) { return info.kind == DeviceKind::gpu; }));
  EXPECT_FALSE(discovery.devices[index].name.empty());
  EXPECT_GT(discovery.devices[index].memory_bytes, 64 * mib);
}

TEST_P(Interface, CopiesInOrderExactlyTheBytesAskedFor) {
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

TEST_P(Interface, SquaresFloatsAtAwkwardSizes) {
  expect_squares(ElementType::f32, -0.25F);
}

TEST_P(Interface, SquaresDoublesAtAwkwardSizes) {
  if (!supports(square(8, ElementType::f64))) {
    GTEST_SKIP() << "the device has no double precision";
  }
  expect_squares(ElementType::f64, 1.0 / 3);
}

TEST_P(Interface, SquaresComplexNumbersAtAwkwardSizes) {
  expect_squares(ElementType::c64, std::complex<float>{0.5F, -1.5F});
}

TEST_P(Interface, SeparateQueuesWorkFromSeparateThreads) {
  const auto prepare = [&](float value) {
    return [value, in = device->allocate_device(mib * sizeof(float)),
            out = device->allocate_device(mib * sizeof(float)),
            own_queue = device->make_queue(Clock::host)] {
      std::vector<float> values(mib, value);
      own_queue->upload({in.get()}, std::as_bytes(std::span{values}));
      own_queue->flush();
      own_queue->launch(SquareKernel{.out = {out.get()}, .in = {in.get()}, .elements = mib});
      own_queue->download(std::as_writable_bytes(std::span{values}), {out.get()});
      own_queue->wait();
      return std::ranges::count(values, value * value);
    };
  };
  const auto here = prepare(3);
  const auto there = prepare(5);
  auto other = std::async(std::launch::async, std::cref(there));
  EXPECT_EQ(here(), mib);
  EXPECT_EQ(other.get(), mib);
}

TEST_P(Interface, TheDeviceClockLiesWithinTheHostsOrIsUnsupported) {
  const Bytes data = counting_bytes(8 * mib);
  const auto from = on_device(data);
  const auto to = device->allocate_device(data.size());
  const auto timed = device->make_queue(Clock::device);
  const auto copy = [&] {
    for (int i = 0; i < 3; ++i) {
      timed->copy({to.get()}, {from.get()}, data.size());
    }
  };
  Case work = d2d(data.size());
  work.clock = Clock::device;
  if (!supports(work)) {
    EXPECT_THROW(timed->time_on_device(copy), Unsupported);
    return;
  }
  const Stopwatch host_clock;
  const double seconds = timed->time_on_device(copy);
  EXPECT_LE(seconds, host_clock.seconds() * 1.01);
  // No memory moves 100 TB/s, so this catches a wrong unit.
  EXPECT_GT(seconds, 3 * static_cast<double>(traffic_bytes(work)) / 100e12);
}

TEST_P(Interface, CopiesByKernelAtAwkwardSizesAndAlignments) {
  for (const std::size_t size : {1U, 15U, 1023U, 1025U, 5'000'003U}) {
    const Bytes data = counting_bytes(size + 16);
    const auto from = on_device(data);
    for (const std::size_t offset : {16U, 4U, 3U}) {
      for (const bool crosses_link : {false, true}) {
        Bytes expected(size + 64, untouched);
        const auto to = on_device(expected);
        queue->launch(CopyKernel{.to = {to.get(), 32},
                                 .from = {from.get(), offset},
                                 .bytes = size,
                                 .crosses_link = crosses_link});
        std::ranges::copy(std::span{data}.subspan(offset, size), &expected[32]);
        EXPECT_TRUE(from_device(*to, expected.size()) == expected) << size << " at " << offset;
      }
    }
  }
}

TEST_P(Interface, ReadsAndWritesAtAwkwardSizes) {
  for (const std::size_t size : {1U, 5U, 16U, 1023U, 1025U, 65'536U, 65'537U, 3'000'003U}) {
    Bytes expected(size + 64, untouched);
    const auto buffer = on_device(expected);
    std::uint32_t expected_sum = 7;
    const auto sum = on_device(std::as_bytes(std::span{&expected_sum, 1}));
    queue->launch(
        WriteKernel{.to = {buffer.get()}, .bytes = size, .first = 0xFEDCBA98, .step = 0x01020305});
    queue->launch(ReadKernel{.sum = sum.get(), .from = buffer.get(), .bytes = size});
    for (std::size_t i = 0; i < size; ++i) {
      const std::uint32_t part =
          static_cast<std::uint32_t>(0xFEDCBA98 + (i / 4 * 0x01020305)) & (0xFFU << (i % 4 * 8));
      expected[i] = static_cast<std::byte>(part >> (i % 4 * 8));
      expected_sum += part;
    }
    EXPECT_TRUE(from_device(*buffer, expected.size()) == expected) << size;
    EXPECT_TRUE(
        std::ranges::equal(from_device(*sum, 4), std::as_bytes(std::span{&expected_sum, 1})))
        << size;
  }
}

TEST_P(Interface, ChasesExactlySoManyLinksFromWhereItStopped) {
  const std::array<std::uint64_t, 5> links{3, 0, 4, 2, 1};
  std::array<std::uint64_t, 2> state{};
  const auto links_there = on_device(std::as_bytes(std::span{links}));
  const auto state_there = on_device(std::as_bytes(std::span{state}));
  queue->launch(EmptyKernel{});
  for (const bool bypass : {false, true}) {
    queue->launch(ChaseKernel{.state = state_there.get(),
                              .links = links_there.get(),
                              .steps = 4,
                              .bypasses_caches = bypass});
  }
  queue->download(std::as_writable_bytes(std::span{state}), {state_there.get()});
  queue->wait();
  EXPECT_THAT(state, testing::ElementsAre(4, 8));
}

INSTANTIATE_TEST_SUITE_P(On, Interface, testing::ValuesIn(split(device_kinds(), ',')),
                         [](const auto& kind) { return kind.param; });

}  // namespace
}  // namespace gpubench::test
