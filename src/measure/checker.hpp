#pragma once

#include <array>

#include "device/staging.hpp"
#include "measure/kernel_checker.hpp"

namespace gpubench {

// Writes patterns into the buffers of one device and its host, and compares them with patterns: by
// the device's kernels where those suit, and otherwise on the host. It has queues of its own, and
// serves one thread at a time. Its checks throw WrongData, saying `when` that was found.
class Checker {
 public:
  Checker(Device& device, unsigned cpus);

  void fill(const Region& region, const Pattern& pattern);
  // Every byte.
  void expect(const Region& region, const Pattern& pattern, std::string_view when);
  // Both ends and some places between them, on the host.
  void expect_spots(const Region& region, const Pattern& pattern, std::string_view when);
  // Whether `expect` takes little time beside a batch, and leaves the caches much as they were.
  bool is_cheap_to_check(const Region& region, const Pattern& pattern);

  // These rely on no kernel. `read` calls `work` from several threads.
  std::optional<Mismatch> compare_on_host(const Region& region, const Pattern& pattern);
  void read(const Region& region, const Staging::ChunkWork& work);

  void make_a_round_trip() { kernels_.make_a_round_trip(); }

 private:
  void fill_from_host(const Region& region, const Pattern& pattern);
  void expect_on_host(const Region& region, const Pattern& pattern, std::string_view when);
  void expect_planted_errors(const Region& region, const Pattern& pattern);
  void for_host_slices(const Region& region, const Staging::ChunkWork& work);

  bool is_cpu_;
  KernelChecker kernels_;
  Staging staging_;
  // The largest region of each side in which the kernel has found planted errors.
  std::array<std::size_t, 2> trusted_bytes_{};
};

}  // namespace gpubench
