#include "analysis/compare/runs.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "analysis/compare/run_change.hpp"

namespace gpubench {
namespace {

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
    note_collapse(own);
    for (const std::string& fault : std::exchange(own.faults, {})) {
      files_by_fault_[fault].push_back(file);
    }
    for (Complaint& fault : own.own.faults) {
      fault.evidence += fmt::format(" (in {})", file);
    }
    if (!all_) {
      all_ = std::move(own);
      return;
    }
    ++all_->fresh_count;
    all_->other_hosts.insert(own.fresh->host.name);
    all_->vanished.insert(all_->vanished.end(), own.vanished.begin(), own.vanished.end());
    all_->refusal = all_->refusal ? all_->refusal : own.refusal;
    for (Complaint& fault : own.own.faults) {
      if (std::ranges::none_of(all_->own.faults, [&](const Complaint& known) {
            return known.code == fault.code && known.device == fault.device &&
                   known.uuid == fault.uuid;
          })) {
        all_->own.faults.push_back(std::move(fault));
      }
    }
  }

  Comparison result() && {
    Comparison all = std::move(all_.value());
    all.other_hosts.erase(all.fresh->host.name);
    // Those of the latest run do not hold for other hosts.
    if (!all.other_hosts.empty()) {
      all.differences.clear();
    }
    for (const auto& [fault, files] : files_by_fault_) {
      all.faults.push_back(fmt::format("{} (in {})", fault, listed(files, 2)));
    }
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

  // A few very slow runs widen the interval, and so would hide themselves.
  void note_collapse(const Comparison& own) {
    const auto collapsed = std::ranges::find_if(own.cases, [](const ComparedCase& each) {
      return each.change && std::log(each.change->new_seconds / each.change->baseline_seconds) >
                                large_slowdown(each.change->tolerance_percent);
    });
    if (collapsed != own.cases.end()) {
      files_by_fault_[fmt::format("{} {} is over three tolerances slower", collapsed->device->id(),
                                  with_peer(collapsed->case_name, collapsed->peer_id()))]
          .push_back(own.fresh->name());
    }
  }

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
  std::map<std::string, std::vector<std::string>> files_by_fault_;
  std::vector<CaseRuns> cases_;
  std::map<std::tuple<std::string, std::optional<std::string>, std::string, bool>, std::size_t>
      places_;
};

}  // namespace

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
