#pragma once

#include <cstdint>

namespace gpubench {

// Adds up how large a plan's report can get while the plan is being made. Devices, pairs and NUMA
// nodes multiply the cases, so waiting for the whole plan could use up the memory first.
class ReportSize {
 public:
  explicit ReportSize(unsigned rounds) : rounds_(rounds) {}

  // Each throws InputError once the report could be too large for gpubench to read.
  void add_row();
  void add_expectation();

 private:
  void add(std::uint64_t bytes);

  unsigned rounds_;
  std::uint64_t rows_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace gpubench
