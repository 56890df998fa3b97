#pragma once

#include <vector>

#include "model/record.hpp"

namespace gpubench {

// One device's results that differ in size alone.
struct Series {
  struct Point {
    const Result* result = nullptr;
    const Case* work = nullptr;
    double bytes = 0;
    double seconds = 0;
    // 0 for a latency.
    double gb_per_s = 0;
  };

  const DeviceInfo* device = nullptr;
  std::optional<std::string> peer;
  // The case's name without its size: "h2d/pinned/api".
  std::string name;
  // Those that are ok, by size; at least one.
  std::vector<Point> points;
};

// Of the cases that this release knows. It points into the record.
std::vector<Series> series_of(const Record& record);

struct SweepShape {
  // The time of an operation that moves nothing. Null if the sweep starts too large to tell.
  std::optional<double> fixed_seconds;
  // The rate at the largest size.
  double plateau_gb_per_s = 0;
  // False if the rate is still rising there, so that the plateau and its half lie higher.
  bool is_level = false;
  // Then the plateau is the cache's, and says nothing of the memory's.
  bool is_in_cache = false;
  // Where the rate first reaches half the plateau. Null if that is below the smallest size.
  std::optional<double> half_bytes;
};

// Null for a latency, for `reread`, which moves as much at every size, and for fewer than three
// sizes.
std::optional<SweepShape> shape_of(const Series& series);

}  // namespace gpubench
