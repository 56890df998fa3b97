#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/result.hpp"

// Whether one case has changed its speed. docs/ci.md gives the rule and its reasons.
namespace gpubench {

// What one report says of a case's time.
struct Timing {
  // Each round's median; a figure without rounds counts as one.
  std::vector<double> rounds;
  // How far a round's samples scatter, as a standard deviation of their logarithms.
  double scatter = 0;
};

// The result must be ok.
Timing timing_of(const Result& result);

enum class ChangeVerdict : std::uint8_t { same, faster, slower, inconclusive, missing };
constexpr auto enum_names(ChangeVerdict /*tag*/) {
  return names("same", "faster", "slower", "inconclusive", "missing");
}

// What decided it.
enum class Basis : std::uint8_t {
  interval,
  tolerance_alone,
  near_half_speed,
  every_round,
  capped_rounds
};
constexpr auto enum_names(Basis /*tag*/) {
  return names("interval", "tolerance_alone", "near_half_speed", "every_round", "capped_rounds");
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
  // Those of a pool that are far slower than the others.
  std::size_t reports_left_out = 0;
  std::optional<Interval> interval;
  // For each report, if the verdict is inconclusive and more rounds can settle it.
  std::optional<unsigned> rounds_needed;
};

struct Tolerance {
  // That for the kind of case.
  double usual_percent = 0;
  std::optional<double> chosen_percent;
};

// `baseline` has one timing for each of its reports, and at least one.
Change judge_change(std::span<const Timing> baseline, const Timing& fresh, Tolerance tolerance);

}  // namespace gpubench
