#pragma once

#include <vector>

#include "machine/system_files.hpp"
#include "model/cpus.hpp"

namespace gpubench {

// The limits that the process's control groups set on its CPU time, as they are when this is made.
class CpuQuota {
 public:
  explicit CpuQuota(SystemFiles files);

  // The tightest, in CPUs.
  [[nodiscard]] std::optional<double> cpus() const { return cpus_; }
  // For how long they have held their processes back so far, summed over the CPUs.
  [[nodiscard]] double throttled_seconds() const;

 private:
  SystemFiles files_;
  std::optional<double> cpus_;
  std::vector<std::filesystem::path> limited_groups_;
};

// The CPUs that the calling thread may run on.
std::vector<unsigned> cpus_of_this_thread();

// How many threads the caller can keep running, by its CPUs and the process's quota.
unsigned usable_cpus();

// For how long the calling thread has run.
double seconds_running();
// For how long that thread, or the main one of the process with that number, has been ready to run
// without having a CPU.
double seconds_waiting_for_a_cpu(const std::string& task = "thread-self");

}  // namespace gpubench
