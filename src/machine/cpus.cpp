#include "machine/cpus.hpp"

#include <sched.h>

#include <array>
#include <ctime>
#include <fstream>

#include "base/descriptor.hpp"
#include "base/text.hpp"
#include "machine/cgroups.hpp"

namespace gpubench {
namespace {

// Version 2 has "150000 100000" in one file, and version 1 a file for each number. No limit is
// "max" or -1.
std::optional<double> quota_of(const SystemFiles& files, const std::filesystem::path& group) {
  const auto text_of = [&](const char* file) { return files.read(group / file).value_or(""); };
  auto parts = split(text_of("cpu.max"), ' ');
  if (parts.size() != 2) {
    parts = {text_of("cpu.cfs_quota_us"), text_of("cpu.cfs_period_us")};
  }
  const auto allowed = parse_unsigned(parts[0]);
  const auto period = parse_unsigned(parts[1]);
  if (!allowed || !period || *period == 0) {
    return std::nullopt;
  }
  return static_cast<double>(*allowed) / static_cast<double>(*period);
}

}  // namespace

CpuQuota::CpuQuota(SystemFiles files) : files_(std::move(files)) {
  for (const std::string_view controller : {"", "cpu"}) {
    for (const auto& group : cgroup_folders(files_, controller)) {
      if (const auto quota = quota_of(files_, group)) {
        cpus_ = std::min(*quota, cpus_.value_or(*quota));
        limited_groups_.push_back(group);
      }
    }
  }
}

double CpuQuota::throttled_seconds() const {
  double seconds = 0;
  for (const auto& group : limited_groups_) {
    for (const auto& [key, unit] : {std::pair{"throttled_usec", 1e-6}, {"throttled_time", 1e-9}}) {
      if (const auto count = parse_unsigned(files_.field(group / "cpu.stat", key).value_or(""))) {
        seconds += static_cast<double>(*count) * unit;
        break;
      }
    }
  }
  return seconds;
}

std::vector<unsigned> cpus_of_this_thread() {
  // Room for as many CPUs as Linux can have.
  std::array<cpu_set_t, 8> set{};
  checked(sched_getaffinity(0, sizeof set, set.data()), "asking for the process's CPUs");
  std::vector<unsigned> cpus;
  for (unsigned cpu = 0; cpu < set.size() * CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu % CPU_SETSIZE, &set.at(cpu / CPU_SETSIZE))) {
      cpus.push_back(cpu);
    }
  }
  return cpus;
}

unsigned usable_cpus() {
  return Cpus{.numbers = cpus_of_this_thread(), .quota = CpuQuota(SystemFiles{}).cpus()}.count();
}

double seconds_running() {
  timespec time{};
  checked(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time), "reading the thread's CPU time");
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

double seconds_waiting_for_a_cpu(const std::string& task) {
  std::uint64_t running_ns = 0;
  std::uint64_t waiting_ns = 0;
  std::ifstream("/proc/" + task + "/schedstat") >> running_ns >> waiting_ns;
  return static_cast<double>(waiting_ns) / 1e9;
}

}  // namespace gpubench
