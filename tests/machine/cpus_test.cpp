#include "machine/cpus.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <future>

#include "support/scratch_folder.hpp"

namespace gpubench::test {
namespace {

class Quotas : public testing::Test {
 protected:
  [[nodiscard]] CpuQuota quota() const { return CpuQuota(SystemFiles(root.path())); }

  ScratchFolder root;
};

TEST_F(Quotas, TheTightestOfTheGroupAndItsParentsHolds) {
  root.write("/proc/self/cgroup", "0::/pod/container\n");
  root.write("/sys/fs/cgroup/pod/container/cpu.max", "max 100000\n");
  root.write("/sys/fs/cgroup/pod/container/cpu.stat", "throttled_usec 7000000\n");
  EXPECT_EQ(quota().cpus(), std::nullopt);
  root.write("/sys/fs/cgroup/pod/cpu.max", "150000 100000\n");
  root.write("/sys/fs/cgroup/pod/cpu.stat", "usage_usec 9\nthrottled_usec 250000\n");
  root.write("/sys/fs/cgroup/cpu.max", "40000 10000\n");
  EXPECT_EQ(quota().cpus(), 1.5);
  EXPECT_DOUBLE_EQ(quota().throttled_seconds(), 0.25);
}

TEST_F(Quotas, AContainersVersion1GroupHoldsToo) {
  root.write("/proc/self/cgroup", "6:cpuset:/a\n5:cpu,cpuacct:/docker/1\n0::/\n");
  root.write("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(quota().cpus(), std::nullopt);
  root.write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  root.write("/sys/fs/cgroup/cpu/cpu.stat", "nr_throttled 3\nthrottled_time 2000000000\n");
  EXPECT_EQ(quota().cpus(), 0.5);
  EXPECT_DOUBLE_EQ(quota().throttled_seconds(), 2);
}

TEST(CpuCount, IsTheLeastOfMaskAndQuotaButNeverNone) {
  EXPECT_EQ((Cpus{.numbers = {0, 1, 2}}.count()), 3);
  EXPECT_EQ((Cpus{.numbers = {0, 1, 2}, .quota = 8}.count()), 3);
  EXPECT_EQ((Cpus{.numbers = {0, 1, 2}, .quota = 2.9}.count()), 2);
  EXPECT_EQ((Cpus{.numbers = {0, 1, 2}, .quota = 0.1}.count()), 1);
}

TEST(TimeOffTheCpu, GrowsForThreadsThatShareOne) {
  if (!SystemFiles("/").read("/proc/thread-self/schedstat")) {
    GTEST_SKIP() << "this kernel does not tell how long a thread has waited";
  }
  const auto spin = [cpu = cpus_of_this_thread().front()] {
    cpu_set_t one{};
    CPU_SET(cpu, &one);
    EXPECT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    while (seconds_running() < 0.1) {
    }
    return seconds_waiting_for_a_cpu();
  };
  auto one = std::async(std::launch::async, spin);
  auto other = std::async(std::launch::async, spin);
  EXPECT_GT(one.get() + other.get(), 0.02);
}

}  // namespace
}  // namespace gpubench::test
