#include "analysis/compare/comparison.hpp"

#include <fmt/format.h>

#include <set>
#include <tuple>

#include "analysis/findings/verdict.hpp"
#include "analysis/tolerance.hpp"
#include "base/statistics.hpp"

namespace gpubench {
namespace {

// Device, peer and case, with the devices as the new report calls them.
using RowKey = std::tuple<std::string, std::string, std::string>;

RowKey key_of(const Result& result) {
  return {result.device, result.peer.value_or(""), result.name()};
}

// A device of the baseline, which may stand for one in each of its reports.
struct BaselineDevice {
  std::string key;
  const DeviceInfo* device = nullptr;
  bool has_vanished = false;
  std::size_t templates = 0;
};

struct BaselineRow {
  RowKey key;
  const BaselineDevice* baseline_device = nullptr;
  const BaselineDevice* peer = nullptr;
  std::vector<const Result*> results;
  std::size_t templates = 0;
};

// Another tool's duplex figure is the sum of its directions, which can be several percent above the
// rate until both end. Where one side is such a figure, all sides are taken in that way.
Timing timing_of(const Result& result, bool as_sum_of_directions) {
  const Extras extras = as_sum_of_directions ? figures_of(result).value().extras : Extras{};
  if (!extras.forward_gb_per_s || !extras.reverse_gb_per_s) {
    return gpubench::timing_of(result);
  }
  const double rate = (*extras.forward_gb_per_s + *extras.reverse_gb_per_s) * 1e9;
  return {.rounds = {static_cast<double>(result.traffic()) / rate}};
}

class Comparer {
 public:
  Comparer(std::span<const BaselineReport> baseline, const Report& fresh,
           const CompareOptions& options)
      : comparison_{.fresh = &fresh, .differences = differences_between(baseline, fresh)},
        options_(options) {
    for (const Result& result : fresh.record.results) {
      fresh_rows_[key_of(result)] = &result;
    }
    for (const BaselineReport& old : baseline) {
      gather(old);
    }
  }

  Comparison compare() && {
    if (rows_.empty()) {
      throw InputError("the baseline has no figure to compare with; use one from a healthy run");
    }
    for (const BaselineRow& row : rows_) {
      compare_row(row);
    }
    note_vanished_devices();
    if (common_cases_ == 0 && comparison_.faults.empty()) {
      throw InputError(
          "the reports have no case in common; gpubench run BASELINE measures the baseline's");
    }
    note_left_out_figures();
    note_what_the_baseline_lacks();
    return std::move(comparison_);
  }

 private:
  // Vanished devices are keyed by model and number, since each report of a pool may have lost a
  // different one.
  std::map<std::string, const BaselineDevice*> register_devices(const BaselineReport& old) {
    std::map<std::string, const BaselineDevice*> device_by_id;
    std::map<std::string, std::size_t> vanished;
    for (const auto& [id, counterpart] : old.counterparts) {
      const DeviceInfo& own = old.report->record.device(id);
      const std::string model = own.backend + " " + own.name;
      const bool is_gone = counterpart == nullptr;
      const std::string key =
          is_gone ? fmt::format("{} {}", model, vanished[model]++) : counterpart->id();
      BaselineDevice& baseline_device = devices_[key];
      if (baseline_device.templates == 0) {
        baseline_device = {
            .key = key, .device = is_gone ? &own : counterpart, .has_vanished = is_gone};
      }
      baseline_device.templates += old.is_template ? 1 : 0;
      device_by_id[id] = &baseline_device;
    }
    return device_by_id;
  }

  void gather(const BaselineReport& old) {
    comparison_.baseline.push_back(old.report);
    templates_ += old.is_template ? 1 : 0;
    const auto devices = register_devices(old);
    for (const Result& result : old.report->record.results) {
      if (result.status != Status::ok || !devices.contains(result.device) ||
          !devices.contains(result.peer.value_or(result.device))) {
        continue;
      }
      const BaselineDevice* const baseline_device = devices.at(result.device);
      const BaselineDevice* const peer = result.peer ? devices.at(*result.peer) : nullptr;
      const RowKey key{baseline_device->key, peer == nullptr ? "" : peer->key, result.name()};
      const auto [known, is_new] = index_by_key_.emplace(key, rows_.size());
      if (is_new) {
        rows_.push_back({.key = key, .baseline_device = baseline_device, .peer = peer});
      }
      rows_[known->second].results.push_back(&result);
      rows_[known->second].templates += old.is_template ? 1 : 0;
    }
  }

  [[nodiscard]] bool is_expected(std::size_t templates_with_it) const {
    return 2 * templates_with_it >= templates_;
  }

  static std::string why_missing(const BaselineRow& row, const Result* fresh) {
    if (fresh != nullptr) {
      return fresh->status_text();
    }
    if (row.baseline_device->has_vanished || (row.peer != nullptr && row.peer->has_vanished)) {
      return fmt::format("the {} has vanished",
                         row.baseline_device->has_vanished ? "device" : "peer");
    }
    return "the new report lacks it";
  }

  // A speed-up never fails, however unsure its size.
  [[nodiscard]] bool fails(const Change& change) const {
    const bool may_be_slower =
        change.interval && change.interval->low_percent < -change.tolerance_percent;
    return change.verdict == ChangeVerdict::slower ||
           (change.verdict == ChangeVerdict::inconclusive && options_.is_strict && may_be_slower);
  }

  void compare_row(const BaselineRow& row) {
    const auto found = fresh_rows_.find(row.key);
    const Result* const fresh = found == fresh_rows_.end() ? nullptr : found->second;
    const bool has_run =
        fresh != nullptr && (fresh->status == Status::ok || fresh->status == Status::failed);
    if (!has_run && !is_expected(row.templates)) {
      return;
    }
    common_cases_ += fresh == nullptr ? 0 : 1;
    if (fresh != nullptr && fresh->is_starved) {
      ++starved_cases_;
      return;
    }
    const Result& first = *row.results.front();
    ComparedCase compared{
        .device = row.baseline_device->device,
        .has_vanished = row.baseline_device->has_vanished,
        .peer = row.peer == nullptr ? std::nullopt : std::optional{row.peer->device->id()},
        .baseline_device = first.device,
        .case_name = first.name(),
        .traffic_bytes = first.traffic()};
    const auto is_imported = [](const Result* result) { return result != nullptr && result->tool; };
    const bool has_import = is_imported(fresh) || std::ranges::any_of(row.results, is_imported);
    std::vector<Timing> timings;
    timings.reserve(row.results.size());
    for (const Result* result : row.results) {
      timings.push_back(timing_of(*result, has_import));
    }
    if (fresh != nullptr && fresh->status == Status::ok) {
      compared.change =
          judge_change(timings, timing_of(*fresh, has_import),
                       {.usual_percent = default_tolerance(fresh->work, compared.device->kind),
                        .chosen_percent = options_.tolerance_percent});
      compared.baseline_seconds = compared.change->baseline_seconds;
    } else {
      std::vector<double> seconds;
      for (const Timing& timing : timings) {
        seconds.insert(seconds.end(), timing.rounds.begin(), timing.rounds.end());
      }
      compared.baseline_seconds = median(seconds);
      compared.reason = why_missing(row, fresh);
    }
    compared.fails = !compared.change || fails(*compared.change);
    comparison_.cases.push_back(std::move(compared));
  }

  void note_left_out_figures() {
    const auto cases = std::ranges::count_if(comparison_.cases, [](const ComparedCase& each) {
      return each.change && each.change->reports_left_out > 0;
    });
    if (cases > 0) {
      comparison_.notes.push_back(fmt::format(
          "in {}, figures of the baseline that are far slower than its others were left out",
          counted(static_cast<std::size_t>(cases), "case")));
    }
  }

  void note_vanished_devices() {
    for (const auto& [key, baseline_device] : devices_) {
      if (!baseline_device.has_vanished || !is_expected(baseline_device.templates)) {
        continue;
      }
      const DeviceInfo& device = *baseline_device.device;
      const auto& present = comparison_.fresh->record.devices;
      const auto twin = std::ranges::find_if(present, [&](const DeviceInfo& other) {
        return match_cards(device, other) == CardMatch::same_uuid;
      });
      comparison_.faults.push_back(
          fmt::format("the baseline's {} has vanished{}", device.description(),
                      twin != present.end() && !options_.is_mapped
                          ? fmt::format("; to compare with another API, use --map {}={}",
                                        device.id(), twin->id())
                          : ""));
    }
  }

  // A machine that is broken must not pass because the baseline lacks the case that shows it.
  void note_what_the_baseline_lacks() {
    const Report& fresh = *comparison_.fresh;
    std::size_t unjudged = 0;
    for (const Result& result : fresh.record.results) {
      if (index_by_key_.contains(key_of(result)) ||
          (options_.is_mapped && !devices_.contains(result.device))) {
        continue;
      }
      unjudged += result.status == Status::ok ? 1 : 0;
      if (result.status == Status::failed) {
        comparison_.cases.push_back({.device = &fresh.record.device(result.device),
                                     .peer = result.peer,
                                     .case_name = result.name(),
                                     .traffic_bytes = result.traffic(),
                                     .reason = result.status_text(),
                                     .fails = true});
      }
    }
    if (unjudged > 0) {
      comparison_.notes.push_back(fmt::format("the baseline has no figure for {} of the new report",
                                              counted(unjudged, "result")));
    }
    if (starved_cases_ > 0) {
      comparison_.faults.push_back(
          fmt::format("{} could not be compared: the new run's host gave it too little CPU time",
                      counted(starved_cases_, "case")));
    }
    if (!fresh.complete) {
      comparison_.faults.emplace_back("the new report is incomplete: its run did not finish");
    }
    for (const Finding& finding : fresh.record.findings) {
      if (is_machine_fault(finding)) {
        comparison_.faults.push_back("the new run failed: " + finding.message);
      } else if (finding.severity != Severity::info) {
        comparison_.notes.push_back("the new report warns: " + finding.message);
      }
    }
  }

  Comparison comparison_;
  CompareOptions options_;
  std::map<RowKey, const Result*> fresh_rows_;
  std::map<std::string, BaselineDevice> devices_;
  std::vector<BaselineRow> rows_;
  std::map<RowKey, std::size_t> index_by_key_;
  std::size_t templates_ = 0;
  std::size_t starved_cases_ = 0;
  std::size_t common_cases_ = 0;
};

}  // namespace

Comparison compare_reports(std::span<const BaselineReport> baseline, const Report& fresh,
                           const CompareOptions& options) {
  return Comparer(baseline, fresh, options).compare();
}

}  // namespace gpubench
