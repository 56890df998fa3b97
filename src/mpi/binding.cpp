#include "mpi/binding.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <array>
#include <cstring>

#include "base/descriptor.hpp"

namespace gpubench::mpi {
namespace {

// The staged copy, the checking and a CPU's kernels all gain from threads up to about here.
constexpr std::size_t ample_cpus = 8;

// Room for as many CPUs as Linux can have.
using CpuSet = std::array<cpu_set_t, 8>;

CpuSet own_cpus() {
  CpuSet set{};
  checked(sched_getaffinity(0, sizeof set, set.data()), "asking for the rank's CPUs");
  return set;
}

std::size_t count_of(const CpuSet& set) {
  return static_cast<std::size_t>(CPU_COUNT_S(sizeof set, set.data()));
}

}  // namespace

void widen_binding(bool is_only_rank) {
  const CpuSet given = own_cpus();
  if (!is_only_rank && count_of(given) >= ample_cpus) {
    return;
  }
  // Linux cuts this down to the cpuset. If it refuses, record_binding() tells of what is left.
  CpuSet all{};
  std::memset(all.data(), 0xFF, sizeof all);
  if (sched_setaffinity(0, sizeof all, all.data()) != 0) {
    return;
  }
  // Without cgroups, Slurm keeps a node's jobs apart by their bindings alone.
  const auto allotted = parse_unsigned(environment_variable("SLURM_CPUS_ON_NODE").value_or(""));
  if (allotted && count_of(own_cpus()) > *allotted) {
    checked(sched_setaffinity(0, sizeof given, given.data()), "restoring the rank's CPUs");
  }
}

void record_binding(Run& run, int rank) {
  const SystemFiles files;
  const auto own = describe_host(files).cpu_binding;
  const auto online = files.read("/sys/devices/system/cpu/online");
  if (!own) {
    return;
  }
  auto& all = run.head.host.cpu_binding;
  if (!all || (*all != *own && !contains(split(*all, ','), *own))) {
    all = all ? *all + "," + *own : *own;
  }
  const std::size_t cpus = count_cpus(*own);
  const std::size_t of = count_cpus(online.value_or(*own));
  if (cpus < std::min(of, ample_cpus)) {
    run.log.append(Finding{
        .code = Code::binding_narrow,
        .message = fmt::format("rank {} is bound to {} of {} CPUs ({}), which slows staged copies "
                               "and a CPU's figures, and may be far from the GPU; give the job "
                               "more, with srun --exclusive or --cpus-per-task",
                               rank, cpus, of, *own)});
  }
}

}  // namespace gpubench::mpi
