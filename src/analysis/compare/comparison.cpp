#include "analysis/compare/comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/compare/rows.hpp"
#include "analysis/lost_gpus.hpp"
#include "base/statistics.hpp"

namespace gpubench {
namespace {

// Another tool's duplex figure is one direction's, or the sum of both, which can be several percent
// above the rate until both end. Where one side is such a figure, all sides are taken in that way.
class Terms {
 public:
  explicit Terms(const BaselineRow& row) {
    for (const BaselineRow::Source& source : row.sources) {
      allow_for(*source.result);
    }
    if (row.fresh != nullptr) {
      allow_for(*row.fresh);
    }
  }

  [[nodiscard]] std::uint64_t traffic_of(const Result& result) const {
    return lone_ != nullptr && result.work ? result.work->bytes : result.traffic();
  }

  [[nodiscard]] Timing timing_of(const Result& result) const {
    const Extras& extras = result.extras;
    if (!has_import_ || !extras.forward_gb_per_s || !extras.reverse_gb_per_s) {
      return gpubench::timing_of(result);
    }
    const double rate = lone_ != nullptr ? (extras.*lone_).value()
                                         : *extras.forward_gb_per_s + *extras.reverse_gb_per_s;
    return {.rounds = {static_cast<double>(traffic_of(result)) / (rate * 1e9)}};
  }

 private:
  void allow_for(const Result& result) {
    has_import_ |= result.tool.has_value();
    lone_ = lone_ != nullptr ? lone_ : result.lone_direction();
  }

  bool has_import_ = false;
  Direction lone_ = nullptr;
};

std::string why_missing(const BaselineRow& row) {
  if (row.fresh != nullptr) {
    return row.fresh->status_text();
  }
  if (row.device->has_vanished || (row.peer != nullptr && row.peer->has_vanished)) {
    return fmt::format("the {} has vanished", row.device->has_vanished ? "device" : "peer");
  }
  return "the new report lacks it";
}

class Comparer {
 public:
  Comparer(Baseline baseline, const Report& fresh, const CompareOptions& options)
      : node_(node_of(fresh)),
        comparison_{.fresh = &fresh,
                    .baseline = std::move(baseline),
                    .own = own_verdict(fresh, node_, options.gate)},
        options_(&options),
        rows_(comparison_.baseline.reports, fresh, !options.is_mapped) {
    comparison_.differences = differences_between(comparison_.baseline.reports, fresh);
    comparison_.notes = comparison_.baseline.notes;
  }

  Comparison compare() && {
    for (const BaselineRow& row : rows_.all()) {
      compare_row(row);
    }
    note_odd_reports();
    note_vanished_devices();
    if (starved_cases_ > 0) {
      comparison_.faults.push_back(
          fmt::format("{} could not be compared: the new run's host gave it too little CPU time",
                      counted(starved_cases_, "case")));
    }
    if (!comparison_.baseline.reports.empty()) {
      note_what_the_baseline_lacks();
    }
    note_gaps();
    note_other_models();
    const bool has_judged = !comparison_.cases.empty() || !comparison_.own.judged_cards.empty();
    if (!has_judged && comparison_.passes()) {
      comparison_.faults.emplace_back(
          "nothing was judged: there is no baseline, and check can judge none of these devices");
    }
    return std::move(comparison_);
  }

 private:
  // A speed-up never fails, however unsure its size.
  [[nodiscard]] bool fails(const Change& change) const {
    const double worst = change.interval ? change.interval->low_percent : change.percent;
    return change.verdict == ChangeVerdict::slower ||
           (change.verdict == ChangeVerdict::inconclusive && options_->is_strict &&
            worst < -change.tolerance_percent);
  }

  void compare_row(const BaselineRow& row) {
    const Result* const fresh = row.fresh;
    const bool has_run =
        fresh != nullptr && (fresh->status == Status::ok || fresh->status == Status::failed);
    if (!has_run && !rows_.is_expected(row.templates)) {
      return;
    }
    common_cases_ += fresh == nullptr ? 0 : 1;
    if (fresh != nullptr && fresh->is_starved) {
      ++starved_cases_;
      return;
    }
    const Result& first = *row.sources.front().result;
    const Terms terms(row);
    ComparedCase compared{.device = row.device->device,
                          .peer = row.peer == nullptr ? nullptr : row.peer->device,
                          .has_vanished = row.device->has_vanished,
                          .baseline_device = first.device,
                          .case_name = first.name(),
                          .traffic_bytes = terms.traffic_of(first)};
    std::vector<Timing> timings;
    timings.reserve(row.sources.size());
    for (const BaselineRow::Source& source : row.sources) {
      timings.push_back(terms.timing_of(*source.result));
      compared.baseline_runs.push_back({source.report, median(timings.back().rounds)});
    }
    if (fresh != nullptr && fresh->status == Status::ok) {
      compared.change = judge_change(timings, terms.timing_of(*fresh),
                                     options_->gate.tolerances.of(*fresh, node_));
      compared.baseline_seconds = compared.change->baseline_seconds;
      for (const std::size_t odd : compared.change->odd_timings) {
        odd_rows_[row.sources[odd].report].push_back(row.sources[odd].result->title());
      }
    } else {
      std::vector<double> seconds;
      for (const Timing& timing : timings) {
        seconds.insert(seconds.end(), timing.rounds.begin(), timing.rounds.end());
      }
      compared.baseline_seconds = median(seconds);
      compared.reason = why_missing(row);
    }
    compared.fails = !compared.change || fails(*compared.change);
    comparison_.cases.push_back(std::move(compared));
  }

  void note_odd_reports() {
    for (const auto& [report, titles] : odd_rows_) {
      comparison_.baseline.left_out.push_back(
          {.report = report,
           .reason = "only where it is slower than the other reports, in " + listed(titles, 1)});
    }
  }

  void note_vanished_devices() {
    comparison_.vanished = rows_.vanished_devices();
    // However long a card has been gone, and although the nights on which it failed are left out.
    if (const Report* const own = comparison_.baseline.with_more_gpus;
        own != nullptr && comparison_.vanished.empty()) {
      for (const DeviceInfo* gpu : lost_gpus(*own, *comparison_.fresh)) {
        comparison_.faults.push_back(fmt::format(
            "{} of {} has vanished; if that is meant, leave that report out with --since",
            gpu->description(), own->name()));
      }
    }
    for (const DeviceInfo* device : comparison_.vanished) {
      const auto& present = comparison_.fresh->record.devices;
      const auto twin = std::ranges::find_if(present, [&](const DeviceInfo& other) {
        return match_cards(*device, other) == CardMatch::same_uuid;
      });
      comparison_.faults.push_back(
          fmt::format("the baseline's {} has vanished{}", device->description(),
                      twin != present.end() && !options_->is_mapped
                          ? fmt::format("; to compare with another API, use --map {}={}",
                                        device->id(), twin->id())
                          : ""));
    }
  }

  // A machine that is broken must not pass because the baseline lacks the case that shows it.
  void note_what_the_baseline_lacks() {
    const Record& fresh = comparison_.fresh->record;
    std::size_t unjudged = 0;
    for (const Result& result : fresh.results) {
      if (rows_.has(result) || !rows_.has_device(result.device)) {
        continue;
      }
      unjudged += result.status == Status::ok ? 1 : 0;
      if (result.status == Status::failed) {
        comparison_.cases.push_back({.device = &fresh.device(result.device),
                                     .peer = result.peer ? &fresh.device(*result.peer) : nullptr,
                                     .case_name = result.name(),
                                     .traffic_bytes = result.traffic(),
                                     .reason = result.status_text(),
                                     .fails = true});
      }
    }
    const std::string lack =
        fmt::format("has no figure for {} of the new report", counted(unjudged, "result"));
    if (unjudged > 0 && !comparison_.baseline.reports.front().report->complete) {
      comparison_.refusal =
          fmt::format("the baseline is incomplete, and {}; use one from a run that finished", lack);
    } else if (rows_.all().empty()) {
      comparison_.refusal =
          "the baseline has no figure to compare with; use one from a healthy run";
    } else if (common_cases_ == 0 && comparison_.vanished.empty()) {
      comparison_.refusal =
          "the reports have no case in common; gpubench run BASELINE measures the baseline's";
      // That the new report lacks the baseline's cases says nothing of the machine.
      std::erase_if(comparison_.cases,
                    [](const ComparedCase& each) { return each.baseline_seconds.has_value(); });
    } else if (unjudged > 0) {
      comparison_.notes.push_back("the baseline " + lack);
    }
  }

  void note_other_models() {
    const bool has_other_kind =
        std::ranges::any_of(comparison_.baseline.reports, [&](const BaselineReport& old) {
          return old.report->record.has_gpu() != comparison_.fresh->record.has_gpu();
        });
    if (has_other_kind || contains(comparison_.differences, "model", &Difference::what)) {
      comparison_.notes.push_back(fmt::format("the models differ; {}", side_by_side_hint));
    }
  }

  void note_gaps() {
    const Baseline& baseline = comparison_.baseline;
    if (baseline.gaps.empty()) {
      return;
    }
    const std::string gaps = fmt::to_string(fmt::join(baseline.gaps, "; "));
    if (options_->may_lack_baseline) {
      comparison_.notes.push_back(gaps + ", so only the rules of check judge that model");
      return;
    }
    comparison_.refusal = fmt::format(
        "{}{}; save one from a healthy machine there, or use --if-no-baseline pass; {}", gaps,
        baseline.left_out.empty()
            ? ""
            : fmt::format(" ({} is left out: {})", baseline.left_out.front().report->name(),
                          baseline.left_out.front().reason),
        side_by_side_hint);
  }

  Node node_;
  Comparison comparison_;
  const CompareOptions* options_;
  BaselineRows rows_;
  // The titles of each report's rows that were left out.
  std::map<const Report*, std::vector<std::string>> odd_rows_;
  std::size_t starved_cases_ = 0;
  std::size_t common_cases_ = 0;
};

}  // namespace

Comparison compare_reports(Baseline baseline, const Report& fresh, const CompareOptions& options) {
  return Comparer(std::move(baseline), fresh, options).compare();
}

}  // namespace gpubench
