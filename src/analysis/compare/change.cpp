#include "analysis/compare/change.hpp"

#include <cmath>
#include <iterator>

#include "analysis/compare/student.hpp"
#include "analysis/tolerance.hpp"
#include "base/statistics.hpp"

// Everything here is in logarithms of times, where a factor is the same distance either way.
namespace gpubench {
namespace {

constexpr double tail = 0.025;
// The quartiles of a normal distribution lie this many standard deviations apart.
constexpr double quartile_distance = 1.349;
// On a shared host, other load scatters a round's samples, and over minutes also moves the level by
// about as much. Three rounds in a row cannot show that drift, so it is estimated from the scatter.
constexpr double drift_per_scatter = 3.25;
// A case also fails if every new round is well beyond the baseline's slowest. That margin is the
// tolerance plus as much again, where the extra part stays within these bounds.
constexpr double least_extra_percent = 3;
constexpr double most_extra_percent = 10;
// How much slower than the others a baseline report must be to be left out: so many tolerances, or
// so many deviations between the reports if those are larger.
constexpr double far_slower = 4;

std::vector<double> logarithms(std::vector<double> values) {
  for (double& value : values) {
    value = std::log(value);
  }
  return values;
}

// A baseline report that is far slower than the others was probably taken on a faulty machine. It
// would widen the interval and hide the next fault, so it is left out.
std::vector<const Timing*> without_slow_reports(std::span<const Timing> baseline,
                                                double usual_percent) {
  std::vector<double> levels;
  for (const Timing& timing : baseline) {
    levels.push_back(std::log(median(timing.rounds)));
  }
  const double usual = low_median(levels);
  const double most_lag =
      std::min(std::log(near_half_speed_factor),
               far_slower * std::max(log_slowdown(usual_percent), robust_deviation(levels, usual)));
  std::vector<const Timing*> sound;
  for (std::size_t i = 0; i < baseline.size(); ++i) {
    if (levels[i] - usual <= most_lag) {
      sound.push_back(&baseline[i]);
    }
  }
  return sound;
}

struct Pool {
  Pool(std::span<const Timing> baseline, double usual_percent) {
    std::vector<double> levels;
    std::vector<double> variances;
    std::vector<double> shares;
    std::vector<double> scatters;
    for (const Timing* timing : without_slow_reports(baseline, usual_percent)) {
      std::ranges::copy(timing->rounds, std::back_inserter(seconds));
      const std::vector<double> own = logarithms(timing->rounds);
      levels.push_back(mean(own));
      shares.push_back(1 / static_cast<double>(own.size()));
      scatters.push_back(timing->scatter);
      if (own.size() > 1) {
        variances.push_back(variance(own));
      }
    }
    left_out = baseline.size() - levels.size();
    logs = logarithms(seconds);
    scatter = median(scatters);
    round_variance = variances.empty() ? 0 : mean(variances);
    if (levels.size() > 1) {
      const double drift = std::max(0.0, variance(levels) - (round_variance * mean(shares)));
      // The new report drifts too, and more baseline reports cannot average that out.
      drift_margin = student_t(logs.size() - 1, tail) *
                     std::sqrt(drift * (1 + (1 / static_cast<double>(levels.size()))));
    }
  }

  std::vector<double> seconds;
  std::vector<double> logs;
  std::size_t left_out = 0;
  double scatter = 0;
  double round_variance = 0;
  double drift_margin = 0;
};

class ShiftEstimate {
 public:
  ShiftEstimate(const Pool& pool, const Timing& fresh, double usual_percent)
      : pool_(&pool),
        logs_(logarithms(fresh.rounds)),
        median_shift_(std::log(median(fresh.rounds) / median(pool.seconds))),
        mean_shift_(mean(logs_) - mean(pool.logs)),
        // The usual tolerance already allows for the drift of a quiet host, and a pool has
        // measured some.
        host_drift_(std::max(0.0, (drift_per_scatter * pool.scatter) - log_slowdown(usual_percent) -
                                      pool.drift_margin)) {}

  [[nodiscard]] double shift() const { return median_shift_; }
  [[nodiscard]] bool has_rounds() const { return logs_.size() > 1 && pool_->logs.size() > 1; }

  // One erratic round moves the mean but not the median, so the interval is drawn around both.
  [[nodiscard]] double least_shift() const { return std::min(median_shift_, mean_shift_); }
  [[nodiscard]] double most_shift() const { return std::max(median_shift_, mean_shift_); }

  [[nodiscard]] double margin() const { return margin_with(pool_->logs.size(), logs_.size()); }

  // One very slow round widens the interval, which could hide a regression. So the case is also
  // tested with its slowest rounds capped. This returns the interval's near end at the cap that is
  // worst for the new report.
  [[nodiscard]] double least_shift_if_capped() const {
    const auto near_end = [&](double cap) {
      ShiftEstimate capped = *this;
      std::ranges::replace_if(capped.logs_, [&](double log) { return log > cap; }, cap);
      return std::min(median_shift_, mean(capped.logs_) - mean(pool_->logs)) - capped.margin();
    };
    // A ternary search finds that cap: the near end has one peak, since the spread is convex in the
    // mean.
    auto [low, high] = std::ranges::minmax(logs_);
    while (high - low > 1e-6) {
      const double third = (high - low) / 3;
      if (near_end(low + third) < near_end(high - third)) {
        low += third;
      } else {
        high -= third;
      }
    }
    return near_end(low);
  }

  // How far the fastest new round lies beyond the baseline's slowest, and the other way round.
  [[nodiscard]] double gap_slower() const {
    return std::ranges::min(logs_) - std::ranges::max(pool_->logs) - host_drift_;
  }
  [[nodiscard]] double gap_faster() const {
    return std::ranges::min(pool_->logs) - std::ranges::max(logs_) - host_drift_;
  }

  // The fewest rounds with which the same noise would give a margin under `room`.
  [[nodiscard]] std::optional<unsigned> rounds_for_margin(double room) const {
    const std::size_t have = std::min(logs_.size(), pool_->logs.size());
    const auto suffices = [&](std::size_t rounds) {
      return margin_with(std::max(rounds, pool_->logs.size()), rounds) < room;
    };
    if (have >= most_rounds || !suffices(most_rounds)) {
      return std::nullopt;
    }
    auto rounds = static_cast<unsigned>(have + 1);
    while (!suffices(rounds)) {
      ++rounds;
    }
    return rounds;
  }

 private:
  [[nodiscard]] double margin_with(std::size_t old_rounds, std::size_t new_rounds) const {
    const double error = std::sqrt((pool_->round_variance / static_cast<double>(old_rounds)) +
                                   (variance(logs_) / static_cast<double>(new_rounds)));
    const double t = student_t(2 * (std::min(old_rounds, new_rounds) - 1), tail);
    return std::hypot(t * error, pool_->drift_margin) + host_drift_;
  }

  const Pool* pool_;
  std::vector<double> logs_;
  double median_shift_;
  double mean_shift_;
  double host_drift_;
};

// The shifts beyond which a change is more than so many percent.
struct Bounds {
  explicit Bounds(double percent)
      : slower(log_slowdown(percent)), faster(-std::log1p(percent / 100)) {}

  [[nodiscard]] ChangeVerdict beyond(double least, double most) const {
    if (least > slower) {
      return ChangeVerdict::slower;
    }
    return most < faster ? ChangeVerdict::faster : ChangeVerdict::same;
  }

  double slower;
  double faster;
};

void decide(const ShiftEstimate& estimate, Change& change) {
  const double tolerance = change.tolerance_percent;
  const Bounds bounds(tolerance);
  const double least = estimate.least_shift() - estimate.margin();
  const double most = estimate.most_shift() + estimate.margin();
  change.interval = {.low_percent = speed_change_percent(most),
                     .high_percent = speed_change_percent(least)};
  change.verdict = bounds.beyond(least, most);
  if (change.verdict != ChangeVerdict::same) {
    return;
  }

  const Bounds well(tolerance + std::clamp(tolerance, least_extra_percent, most_extra_percent));
  if (estimate.shift() > std::max(bounds.slower, std::log(near_half_speed_factor))) {
    change.verdict = ChangeVerdict::slower;
    change.basis = Basis::near_half_speed;
  } else if (estimate.gap_slower() > well.slower || -estimate.gap_faster() < well.faster) {
    change.verdict = estimate.shift() > 0 ? ChangeVerdict::slower : ChangeVerdict::faster;
    change.basis = Basis::every_round;
  } else if (estimate.least_shift() > bounds.slower &&
             estimate.least_shift_if_capped() > bounds.slower) {
    change.verdict = ChangeVerdict::slower;
    change.basis = Basis::capped_rounds;
  } else if (const double room = std::max(estimate.most_shift() - bounds.slower,
                                          bounds.faster - estimate.least_shift());
             room > 0) {
    change.verdict = ChangeVerdict::inconclusive;
    change.rounds_needed = estimate.rounds_for_margin(room);
  }
}

}  // namespace

Timing timing_of(const Result& result) {
  std::vector<double> scatters;
  scatters.reserve(result.rounds.size());
  for (const Samples& round : result.rounds) {
    scatters.push_back(std::log(quantile(round, 0.75) / quantile(round, 0.25)) / quartile_distance);
  }
  return {.rounds = round_medians(result), .scatter = scatters.empty() ? 0 : median(scatters)};
}

Change judge_change(std::span<const Timing> baseline, const Timing& fresh, Tolerance tolerance) {
  const Pool pool(baseline, tolerance.usual_percent);
  const ShiftEstimate estimate(pool, fresh, tolerance.usual_percent);
  Change change{.baseline_seconds = median(pool.seconds),
                .new_seconds = median(fresh.rounds),
                .percent = speed_change_percent(estimate.shift()),
                .tolerance_percent = tolerance.chosen_percent.value_or(tolerance.usual_percent),
                .reports_left_out = pool.left_out};
  if (estimate.has_rounds()) {
    decide(estimate, change);
  } else {
    change.basis = Basis::tolerance_alone;
    change.verdict = Bounds(change.tolerance_percent).beyond(estimate.shift(), estimate.shift());
  }
  return change;
}

}  // namespace gpubench
