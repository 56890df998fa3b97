#include "device/staging.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <atomic>
#include <future>

#include "backends/host/device.hpp"
#include "device/host_pages.hpp"
#include "device/streaming_copy.hpp"
#include "machine/cpus.hpp"
#include "machine/system_files.hpp"

namespace gpubench::test {
namespace {

TEST(StreamingCopy, CopiesExactlyItsBytesAtEveryAlignment) {
  std::vector<std::byte> from(300);
  std::ranges::generate(
      from, [next = 0]() mutable { return static_cast<std::byte>((++next % 255) + 1); });
  for (const std::size_t size : {0U, 1U, 63U, 64U, 65U, 290U}) {
    for (std::size_t shift = 0; shift < 64; ++shift) {
      std::vector<std::byte> to(400);
      std::vector<std::byte> expected = to;
      std::ranges::copy(std::span{from}.subspan(3, size), &expected[shift]);
      streaming_copy(std::span{to}.subspan(shift, size), std::span{from}.subspan(3, size));
      ASSERT_EQ(to, expected) << size << " at " << shift;
    }
  }
}

TEST(Staging, AnErrorOnAnyThreadReachesTheCaller) {
  const auto device = open_host_device(std::nullopt);
  const auto buffer = device->allocate_device(8 * mib);
  Staging staging(*device, 4);
  const auto fail_late = [](std::span<std::byte> /*chunk*/, std::size_t position) {
    if (position > 0) {
      throw Unsupported("no");
    }
  };
  EXPECT_THROW(staging.upload({buffer.get()}, 8 * mib, fail_late), Unsupported);
}

TEST(UsableCpus, FollowTheCpuSet) {
  const auto count_on_one_cpu = [] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(static_cast<unsigned>(sched_getcpu()), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0 ? usable_cpus() : 0;
  };
  EXPECT_EQ(std::async(std::launch::async, count_on_one_cpu).get(), 1);
}

TEST(HugePages, AreToldFromOrdinaryOnes) {
  // Too small for a huge page, whatever the system's policy.
  const auto ordinary = allocate_pages(4 * kib);
  const auto huge = allocate_huge_pages((2 * mib) + 1);
  ordinary->bytes().front() = huge->bytes().front() = huge->bytes().back() = std::byte{1};
  EXPECT_NE(is_in_huge_pages(*ordinary), true);
  if (SystemFiles("/").field("/proc/self/smaps_rollup", "AnonHugePages").value_or("0 kB") ==
      "0 kB") {
    GTEST_SKIP() << "this machine grants no transparent huge pages";
  }
  EXPECT_EQ(is_in_huge_pages(*huge), true);
}

TEST(Staging, AnErrorOnOneThreadStopsTheOthers) {
  const auto device = open_host_device(std::nullopt);
  constexpr std::size_t chunks = 400;
  constexpr std::size_t chunk_bytes = 4 * kib;
  const auto buffer = device->allocate_device(chunks * chunk_bytes);
  Staging staging(*device, 4, chunk_bytes);
  std::atomic<std::size_t> started = 0;
  const auto fail_first = [&](std::span<std::byte> /*chunk*/, std::size_t position) {
    if (position == 0) {
      throw Unsupported("no");
    }
    ++started;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  };
  EXPECT_THROW(staging.upload({buffer.get()}, chunks * chunk_bytes, fail_first), Unsupported);
  EXPECT_LT(started, chunks - 1);
}

}  // namespace
}  // namespace gpubench::test
