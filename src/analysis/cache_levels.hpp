#pragma once

#include "model/sweep.hpp"

namespace gpubench {

// A cache, or the memory behind the caches.
struct CacheLevel {
  // "L1", "L2", "memory"
  std::string name;
  bool is_memory = false;
  // The measured sizes that it serves.
  double from_bytes = 0;
  double to_bytes = 0;
  // The next larger size, which it no longer serves. Null if the sweep ends before.
  std::optional<double> outgrown_at;
  // Of one dependent load.
  std::optional<double> seconds;
  std::optional<double> gb_per_s;
  // The figure is that of `read`, which is over too soon to show all of a cache's bandwidth.
  bool is_lower_bound = false;
};

// The levels that one sweep shows, the nearest first.
struct CacheLevels {
  const DeviceInfo* device = nullptr;
  // That of the sweep: "chase/device".
  std::string name;
  std::vector<CacheLevel> levels;
};

// From each sweep of `chase`, with the bandwidths of `reread` and `read`. Without one in a device's
// own memory, from a sweep of those and the size that the device gives for its cache.
std::vector<CacheLevels> cache_levels_of(const Record& record);

}  // namespace gpubench
