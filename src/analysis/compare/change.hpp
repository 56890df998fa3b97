#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/timing.hpp"
#include "analysis/tolerance.hpp"

// Whether one case has changed its speed. docs/compare.md gives the rule.
namespace gpubench {

enum class ChangeVerdict : std::uint8_t { same, faster, slower, inconclusive, missing };
constexpr auto enum_names(ChangeVerdict /*tag*/) {
  return names("same", "faster", "slower", "inconclusive", "missing");
}

// What decided it.
enum class Basis : std::uint8_t {
  interval,
  capped_rounds,
  every_round,
  three_tolerances,
  near_half_speed,
  tolerance_alone,
  paired_runs,
  unpaired_runs
};
constexpr auto enum_names(Basis /*tag*/) {
  return names("interval", "capped_rounds", "every_round", "three_tolerances", "near_half_speed",
               "tolerance_alone", "paired_runs", "unpaired_runs");
}

// Percentages are of the speed, and negative where it has fallen.
struct Change {
  struct Interval {
    double low_percent = 0;
    double high_percent = 0;
  };

  ChangeVerdict verdict{};
  Basis basis{};
  double baseline_seconds = 0;
  double new_seconds = 0;
  double percent = 0;
  double tolerance_percent = 0;
  // The largest loss that would not be `slower` with this noise, as a positive number. Between
  // runs, it is the smallest change either way that they could have shown.
  double unseen_percent = 0;
  // The positions of the baseline's timings that were left out, as slow beside its others.
  std::vector<std::size_t> odd_timings;
  std::optional<Interval> interval;
  // For each report, if the verdict is inconclusive and more rounds can settle it.
  std::optional<unsigned> rounds_needed;
};

// `baseline` has one timing for each of its reports, and at least one.
Change judge_change(std::span<const Timing> baseline, const Timing& fresh, Tolerance tolerance);

}  // namespace gpubench
