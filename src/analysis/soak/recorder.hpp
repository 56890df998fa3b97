#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/soak/gpu_watch.hpp"
#include "report/report.hpp"

namespace gpubench {

// Folds the laps of a soak into its report, which grows no further once the timeline is full.
class SoakRecorder {
 public:
  // `checked` is the report of the check that opens the soak.
  SoakRecorder(Report checked, double duration_seconds);

  // `time` is when the lap began. Returns the events that are new, or graver than before.
  std::vector<SoakEvent> add(const NodeLap& lap, std::time_t time);
  // Logs what can only be said of the whole soak, and marks it complete.
  void conclude(std::time_t time);
  void add_finding(Finding finding) { report_.record.findings.push_back(std::move(finding)); }

  [[nodiscard]] const Soak& soak() const { return report_.record.soak.value(); }
  // As it must be saved if the soak ends now, after so many seconds in all.
  [[nodiscard]] Report report(double elapsed_seconds) const;

 private:
  Soak& own_soak() { return report_.record.soak.value(); }
  std::vector<SoakEvent> watch(const std::string& id, const NodeLap& lap, Moment moment);
  bool keep(const SoakEvent& event);
  void fold(const Interval& interval);
  void widen();

  Report report_;
  std::map<std::string, GpuWatch> watches_;
  std::size_t most_intervals_;
  double interval_seconds_;
};

// A second, unless the soak is too short to have enough of those.
double lap_seconds_for(double duration_seconds);

}  // namespace gpubench
