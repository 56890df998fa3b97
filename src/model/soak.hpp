#pragma once

#include <cstdint>
#include <ctime>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/lap.hpp"

namespace gpubench {

// "the work in its memory"
std::string_view load_text(Load load);

struct IntervalRate {
  double mean_gb_per_s = 0;
  // That of the slowest lap.
  double lowest_gb_per_s = 0;
};

// One GPU during some laps. Seconds count the time under load.
struct Interval {
  std::string device;
  // When it began, for finding it in other logs.
  std::time_t time = 0;
  double start_seconds = 0;
  double seconds = 0;
  ByLoad<std::optional<IntervalRate>> rates;
  // The lowest that was read.
  std::optional<unsigned> clock_mhz;
  std::optional<unsigned> memory_clock_mhz;
  std::optional<unsigned> link_generation;
  std::optional<unsigned> link_width;
  // The highest.
  std::optional<unsigned> temperature_c;
  std::optional<double> power_w;
  std::optional<std::set<std::string>> throttle_reasons;
  // By how much each counter rose.
  std::optional<ErrorCounts> errors;

  // Takes in a later one of the same GPU, and keeps the worst of both.
  void absorb(const Interval& later);
};

// Calls visit(key, member) for each, with the keys of the report.
template <class Visit>
void for_each_interval_reading(Visit visit) {
  visit("clock_mhz", &Interval::clock_mhz);
  visit("memory_clock_mhz", &Interval::memory_clock_mhz);
  visit("link_generation", &Interval::link_generation);
  visit("link_width", &Interval::link_width);
  visit("temperature_c", &Interval::temperature_c);
  visit("power_w", &Interval::power_w);
  visit("throttle_reasons", &Interval::throttle_reasons);
  visit("errors", &Interval::errors);
}

// Something that went wrong under load. It is found lap by lap, since an interval that has widened
// no longer shows it.
struct SoakEvent {
  FindingCode code;
  // An error fails the node.
  Severity severity = Severity::error;
  std::optional<std::string> device;
  std::optional<std::string> peer;
  std::optional<Load> load;
  // When it began.
  std::time_t time = 0;
  double at_seconds = 0;
  std::string evidence;
  // Of a rate that has sagged, at its deepest.
  std::optional<double> loss_percent;

  // "at 4m12s (2026-12-25T10:04:15Z): " and the evidence.
  [[nodiscard]] std::string text() const;
};

// One lap on all GPUs, or the attempt at one.
struct NodeLap {
  double seconds = 0;
  // By their ids.
  std::map<std::string, GpuLap> gpus;
  // Their times are not filled in yet.
  std::vector<SoakEvent> failures;
};

// What a report has of a soak, beyond the check that opens it.
struct Soak {
  // The time under load that was asked for, and that which has passed.
  double duration_seconds = 0;
  double loaded_seconds = 0;
  // How much of each GPU's memory was walked over, by its id.
  std::map<std::string, std::uint64_t> walked_bytes;
  std::vector<SoakEvent> events;
  // In the order of time.
  std::vector<Interval> timeline;

  // To the millisecond, as reports have it.
  [[nodiscard]] bool is_over() const { return loaded_seconds + 1e-3 >= duration_seconds; }
};

}  // namespace gpubench
