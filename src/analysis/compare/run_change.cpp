#include "analysis/compare/run_change.hpp"

#include <cmath>

#include "analysis/compare/student.hpp"
#include "base/statistics.hpp"

namespace gpubench {
namespace {

constexpr double run_tail = 0.025;

// In logarithms of times, so a shift above 0 is a loss of speed.
struct RunShift {
  Basis basis{};
  double shift = 0;
  double standard_error = 0;
  std::size_t degrees_of_freedom = 0;
};

std::vector<double> log_seconds_of(std::span<const RunTime> runs) {
  std::vector<double> seconds(runs.size());
  std::ranges::transform(runs, seconds.begin(), &RunTime::seconds);
  return logarithms(seconds);
}

// The shift within each pair of neighbours in time; none unless all runs but one have a partner.
std::vector<double> paired_shifts(std::span<const RunTime> before, std::span<const RunTime> after) {
  struct Turn {
    RunTime run;
    bool is_new = false;
  };
  std::vector<Turn> turns;
  for (const auto& [runs, is_new] : {std::pair{before, false}, {after, true}}) {
    for (const RunTime& run : runs) {
      if (!run.report->started) {
        return {};
      }
      turns.push_back({.run = run, .is_new = is_new});
    }
  }
  std::ranges::stable_sort(turns, {}, [](const Turn& turn) {
    return std::tie(turn.run.report->host.name, turn.run.report->started);
  });
  std::vector<double> shifts;
  for (std::size_t next = 1; next < turns.size(); ++next) {
    const Turn& one = turns[next - 1];
    const Turn& other = turns[next];
    if (one.is_new != other.is_new && one.run.report->host.name == other.run.report->host.name) {
      shifts.push_back(std::log(other.run.seconds / one.run.seconds) * (other.is_new ? 1 : -1));
      ++next;
    }
  }
  return (2 * shifts.size()) + 1 >= turns.size() ? shifts : std::vector<double>{};
}

// Welch's. A side with one run is taken to vary as the other does.
RunShift unpaired_shift(const std::vector<double>& before, const std::vector<double>& after) {
  const auto square_error = [](const std::vector<double>& own, const std::vector<double>& other) {
    return variance(own.size() > 1 ? own : other) / static_cast<double>(own.size());
  };
  const double one = square_error(before, after);
  const double other = square_error(after, before);
  const auto old_freedom = static_cast<double>(before.size() - 1);
  const auto new_freedom = static_cast<double>(after.size() - 1);
  const double freedom =
      old_freedom * new_freedom * (one + other) > 0
          ? std::pow(one + other, 2) / ((one * one / old_freedom) + (other * other / new_freedom))
          : old_freedom + new_freedom;
  return {.basis = Basis::unpaired_runs,
          .shift = mean(after) - mean(before),
          .standard_error = std::sqrt(one + other),
          .degrees_of_freedom = std::max<std::size_t>(1, static_cast<std::size_t>(freedom))};
}

RunShift shift_between(std::span<const RunTime> before, std::span<const RunTime> after) {
  const std::vector<double> shifts = paired_shifts(before, after);
  if (shifts.size() < 2) {
    return unpaired_shift(log_seconds_of(before), log_seconds_of(after));
  }
  return {.basis = Basis::paired_runs,
          .shift = mean(shifts),
          .standard_error = std::sqrt(variance(shifts) / static_cast<double>(shifts.size())),
          .degrees_of_freedom = shifts.size() - 1};
}

}  // namespace

Change judge_runs(std::span<const RunTime> before, std::span<const RunTime> after,
                  double tolerance_percent, std::size_t cases) {
  const RunShift found = shift_between(before, after);
  const auto margin_at = [&](double tail) {
    return student_t(found.degrees_of_freedom, tail) * found.standard_error;
  };
  const double margin = margin_at(run_tail);
  // One interval in twenty misses by chance, so a verdict allows for how many there are.
  const double corrected_margin = margin_at(run_tail / static_cast<double>(cases));
  const double tolerance = log_slowdown(tolerance_percent);
  // A lone run may be one of the odd ones, which are commoner than the interval takes them to be.
  const bool has_a_lone_run = std::min(before.size(), after.size()) == 1;
  const double sure_margin = std::max(corrected_margin, has_a_lone_run ? tolerance : 0);
  const double size = std::abs(found.shift);
  Change change{
      .basis = found.basis,
      .baseline_seconds = std::exp(mean(log_seconds_of(before))),
      .new_seconds = std::exp(mean(log_seconds_of(after))),
      .percent = speed_change_percent(found.shift),
      .tolerance_percent = tolerance_percent,
      .unseen_percent = -speed_change_percent(sure_margin),
      .interval = Change::Interval{.low_percent = speed_change_percent(found.shift + margin),
                                   .high_percent = speed_change_percent(found.shift - margin)}};
  if (size > sure_margin || size - margin > tolerance || size > large_slowdown(tolerance_percent)) {
    change.verdict = found.shift > 0 ? ChangeVerdict::slower : ChangeVerdict::faster;
  } else if (size > margin || size + margin > tolerance) {
    change.verdict = ChangeVerdict::inconclusive;
  }
  return change;
}

}  // namespace gpubench
