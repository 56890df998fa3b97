#include "analysis/compare/runs.hpp"

#include <fmt/format.h>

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

std::vector<double> seconds_of(std::span<const RunTime> runs) {
  std::vector<double> seconds(runs.size());
  std::ranges::transform(runs, seconds.begin(), &RunTime::seconds);
  return seconds;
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
    return unpaired_shift(logarithms(seconds_of(before)), logarithms(seconds_of(after)));
  }
  return {.basis = Basis::paired_runs,
          .shift = mean(shifts),
          .standard_error = std::sqrt(variance(shifts) / static_cast<double>(shifts.size())),
          .degrees_of_freedom = shifts.size() - 1};
}

void require_one_kind(std::span<const Report> fresh) {
  std::map<std::string, const DeviceInfo*> devices;
  for (const Report& report : fresh) {
    for (const DeviceInfo& device : report.record.devices) {
      const DeviceInfo& first = *devices.try_emplace(device.id(), &device).first->second;
      if (!is_same_model(first, device)) {
        throw InputError(
            fmt::format("NEW has reports of both {} and {}; keep one model there, or {}",
                        in_quotes(first.name), in_quotes(device.name), side_by_side_hint));
      }
    }
  }
}

// Gathers each new report's own comparison into one.
class RunComparer {
 public:
  explicit RunComparer(const CompareOptions& options) : options_(&options) {}

  void add(Comparison own) {
    const std::string file = own.fresh->name();
    for (const ComparedCase& each : own.cases) {
      add(each, *own.fresh);
    }
    for (std::string& fault : own.faults) {
      fault = fmt::format("{} (in {})", fault, file);
    }
    if (!all_) {
      all_ = std::move(own);
      return;
    }
    ++all_->fresh_count;
    all_->faults.insert(all_->faults.end(), own.faults.begin(), own.faults.end());
    all_->vanished.insert(all_->vanished.end(), own.vanished.begin(), own.vanished.end());
    all_->refusal = all_->refusal ? all_->refusal : own.refusal;
    for (Complaint& fault : own.own.faults) {
      if (std::ranges::none_of(all_->own.faults, [&](const Complaint& known) {
            return known.code == fault.code && known.device == fault.device;
          })) {
        fault.evidence += fmt::format(" (in {})", file);
        all_->own.faults.push_back(std::move(fault));
      }
    }
  }

  Comparison result() && {
    Comparison all = std::move(all_.value());
    all.cases.clear();
    // Here a slow run is part of the evidence.
    std::erase_if(all.baseline.left_out, [&](const LeftOut& each) {
      return contains(all.baseline.reports, each.report, &BaselineReport::report);
    });
    for (CaseRuns& each : cases_) {
      if (each.compared.change && each.before.size() + each.after.size() > 2) {
        judge(each);
      }
      all.cases.push_back(std::move(each.compared));
    }
    if (std::ranges::any_of(all.cases, [](const ComparedCase& each) {
          return each.change && each.change->basis == Basis::unpaired_runs;
        })) {
      all.notes.emplace_back(
          "the runs did not alternate, so a drift of the machine can pass for a change; run A and "
          "B in turns");
    }
    return all;
  }

 private:
  struct CaseRuns {
    ComparedCase compared;
    std::vector<RunTime> before;
    std::vector<RunTime> after;
  };

  // A case that any new report lacks is missing.
  void add(const ComparedCase& each, const Report& fresh) {
    const auto [place, is_new] = places_.try_emplace(
        {each.device->id(), each.peer_id(), each.case_name, each.has_vanished}, cases_.size());
    CaseRuns& runs =
        is_new ? cases_.emplace_back(CaseRuns{.compared = each}) : cases_[place->second];
    for (const RunTime& run : each.baseline_runs) {
      if (std::ranges::none_of(runs.before, [&](const RunTime& known) {
            return known.report == run.report || is_same_run(*known.report, *run.report);
          })) {
        runs.before.push_back(run);
      }
    }
    if (each.change) {
      runs.after.push_back({.report = &fresh, .seconds = each.change->new_seconds});
    } else if (is_new || runs.compared.change) {
      runs.compared.change.reset();
      runs.compared.fails = true;
      runs.compared.reason = fmt::format("{} (in {})", each.reason, fresh.name());
    }
  }

  void judge(CaseRuns& runs) const {
    ComparedCase& compared = runs.compared;
    const double tolerance = compared.change.value().tolerance_percent;
    const Change change = judge_runs(runs.before, runs.after, tolerance, cases_.size());
    const bool may_be_beyond = change.interval.value().low_percent < -tolerance;
    compared.change = change;
    compared.baseline_seconds = change.baseline_seconds;
    compared.fails =
        (change.verdict == ChangeVerdict::slower && change.percent < -tolerance) ||
        (change.verdict == ChangeVerdict::inconclusive && options_->is_strict && may_be_beyond);
  }

  const CompareOptions* options_;
  std::optional<Comparison> all_;
  std::vector<CaseRuns> cases_;
  std::map<std::tuple<std::string, std::optional<std::string>, std::string, bool>, std::size_t>
      places_;
};

}  // namespace

Change judge_runs(std::span<const RunTime> before, std::span<const RunTime> after,
                  double tolerance_percent, std::size_t cases) {
  const RunShift found = shift_between(before, after);
  const auto margin_at = [&](double tail) {
    return student_t(found.degrees_of_freedom, tail) * found.standard_error;
  };
  const double margin = margin_at(run_tail);
  // One interval in twenty misses by chance, so a verdict allows for how many there are.
  const double sure_margin = margin_at(run_tail / static_cast<double>(cases));
  const double tolerance = log_slowdown(tolerance_percent);
  const double size = std::abs(found.shift);
  Change change{
      .basis = found.basis,
      .baseline_seconds = std::exp(mean(logarithms(seconds_of(before)))),
      .new_seconds = std::exp(mean(logarithms(seconds_of(after)))),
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

Comparison compare_runs(std::span<const Report> baseline, std::span<const Report> fresh,
                        std::span<const Mapping> mappings, const CompareOptions& options) {
  require_one_kind(fresh);
  std::vector<const Report*> latest_first;
  for (const Report& report : fresh) {
    if (std::ranges::none_of(latest_first,
                             [&](const Report* known) { return is_same_run(*known, report); })) {
      latest_first.push_back(&report);
    }
  }
  std::ranges::stable_sort(latest_first, std::greater{}, &Report::started);
  RunComparer comparer(options);
  for (const Report* report : latest_first) {
    comparer.add(compare_reports(pooled_baseline(baseline, *report, mappings, options.gate),
                                 *report, options));
  }
  return std::move(comparer).result();
}

}  // namespace gpubench
