#pragma once

#include <map>
#include <string>

#include "model/record.hpp"

namespace gpubench {

// Seconds for any size, from those for some.
class CostCurve {
 public:
  void add(double bytes, double seconds, const Figures& figures) {
    points_by_bytes_[bytes] = {.seconds = seconds, .figures = figures};
  }

  // Interpolates linearly between two measured sizes. Above the largest it keeps that size's rate,
  // and below the smallest that size's time. Zero bytes take no time.
  [[nodiscard]] double seconds(double bytes) const;

  // Those of the measured size that is nearest.
  [[nodiscard]] const Figures& figures_near(double bytes) const;

  [[nodiscard]] std::size_t sizes() const { return points_by_bytes_.size(); }
  // Whether it ends below that size, and before rates have levelled off outside the caches.
  [[nodiscard]] bool is_short_of(double bytes) const;

 private:
  struct Point {
    double seconds = 0;
    Figures figures;
  };

  std::map<double, Point> points_by_bytes_;
};

enum class HostMemory : std::uint8_t { pageable, staged, pinned };
constexpr auto enum_names(HostMemory /*tag*/) {
  return names("pageable", "staged", "pinned");
}

// What the parts of a job cost on one device. No `round_trip` row has a part in them.
struct DeviceCosts {
  std::map<HostMemory, CostCurve> upload;
  std::map<HostMemory, CostCurve> download;
  // That many bytes each way at once, in pinned memory and in step with each other.
  CostCurve both_ways;
  // By traffic.
  CostCurve kernel;
  double launch_seconds = 0;
};

// Both throw InputError, which names the spec to run, if the record lacks a case or
// has a failed one.
DeviceCosts costs_of(const Record& record, const DeviceInfo& device);
CostCurve kernel_costs_of(const Record& record, const std::string& device);

}  // namespace gpubench
