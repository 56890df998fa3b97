#include "mpi/rank_steps.hpp"

#include <fmt/format.h>

#include "analysis/findings/diagnose.hpp"
#include "dispatch/inventory.hpp"
#include "dispatch/planner.hpp"
#include "mpi/binding.hpp"
#include "mpi/host_view.hpp"
#include "pipeline/measurement.hpp"
#include "report/json.hpp"
#include "report/read.hpp"
#include "spec/read.hpp"

namespace gpubench::mpi {
namespace {

// Where ranks differ, their values stand side by side.
Labels environment_of(std::span<const RankInventory> inventories) {
  Labels all;
  for (const RankInventory& inventory : inventories) {
    for (const auto& [name, value] : inventory.environment) {
      if (const auto [known, is_new] = all.emplace(name, value);
          !is_new && !contains(split(known->second, '|'), value)) {
        known->second += "|" + value;
      }
    }
  }
  return all;
}

class RankSteps {
 public:
  RankSteps(HostState& state, int rank, const std::function<void()>& on_tick)
      : state_(&state),
        rank_(rank),
        spec_(parse_spec(state.order.spec, "rank 0's spec")),
        runner_options_(runner_options_for(spec_, signals_, state.order.is_verbose, console_)) {
    // Rank 0 tells the notes, once.
    console_.be_quiet();
    console_.be_plain();
    console_.set_prefix(state.host);
    runner_options_.on_tick = on_tick;
  }

  void inventory() {
    RankInventory& own = state_->inventories.back();
    own.environment = describe_host(SystemFiles{}).environment;
    own.backends = finish_inventory(take_inventory(selectors_of(spec_), runner_options_));
    for (const Finding& finding :
         find_unreached_gpus(scan_bus(), own.backends, selectors_of(spec_))) {
      // Whether there is another GPU to measure is for the plan to say, which knows every rank's.
      if (finding.severity == Severity::error && finding.code != gpu_unreached_code) {
        own.faults[finding.message] = finding.code;
      }
    }
  }

  void begin() {
    const HostView view(state_->inventories);
    Report report = begin_report(spec_, state_->order.labels);
    report.host.cpu_binding.reset();
    report.host.environment = environment_of(state_->inventories);
    try {
      report.record = make_plan(spec_, view.backends(), scan_bus());
    } catch (const InputError& error) {
      state_->refusal = error.what();
      state_->is_halted = true;
      return;
    }
    for (const RankInventory& inventory : state_->inventories) {
      for (const auto& [message, code] : inventory.faults) {
        report.record.note_once({.code = code, .severity = Severity::error, .message = message});
      }
    }
    skip_what_no_rank_reaches(report.record, view);
    RunMonitor monitor(report, open_file(report), spec_.rounds, console_);
    hand_on(report, monitor);
  }

  void measure() {
    const HostView view(state_->inventories);
    const bool is_last = rank_ == state_->inventories.back().rank;
    Report report = resume(view);
    const bool has_work = claim_share(report, view);
    if (!has_work && !is_last) {
      return;
    }
    RunMonitor monitor(report, open_file(report), spec_.rounds, console_);
    monitor.tell_findings_from(report.record.findings.size());
    runner_options_.on_tick = [&monitor, also = runner_options_.on_tick] {
      monitor.on_tick();
      also();
    };
    monitor.also_after_results(runner_options_.on_tick);
    record_early_end(report, [&] {
      if (has_work) {
        widen_binding(state_->inventories.size() == 1);
        record_binding(report, rank_);
        measure_results(report.record, spec_.rounds, nullptr, runner_options_, monitor);
      }
      if (is_last) {
        conclude(report);
        add_missing_diagnoses(report.record);
        report.complete = state_->failures.empty();
      }
    });
    hand_on(report, monitor);
  }

 private:
  void hand_on(const Report& report, RunMonitor& monitor) {
    monitor.finish("rank 0 will save it");
    state_->report = to_json_text(report);
    state_->saved_as = monitor.saved_path().value_or(state_->saved_as).string();
    signals_.throw_if_received();
  }

  // A saved report lacks what only the plan knows, and every rank can make the plan again.
  [[nodiscard]] Report resume(const HostView& view) const {
    Report report = parse_report(state_->report, "the report of the earlier ranks");
    add_failures(*state_, report);
    const Record plan = make_plan(spec_, view.backends(), scan_bus());
    std::map<std::string, const Result*> planned;
    for (const Result& result : plan.results) {
      planned[result.title()] = &result;
    }
    for (Result& result : report.record.results) {
      const auto own = planned.find(result.title());
      result.is_settled = own == planned.end() || own->second->is_settled;
      if (own != planned.end()) {
        result.expectations = own->second->expectations;
      }
    }
    report.record.backends = view.backends();
    return report;
  }

  static void skip_what_no_rank_reaches(Record& record, const HostView& view) {
    for (Result& result : record.results) {
      if (!result.is_settled && !view.rank_for(result)) {
        result.reason = "no rank sees all the devices that take part";
        record.note_once({.code = "devices_apart",
                          .severity = Severity::error,
                          .message = "cases with several devices are skipped, since no rank sees "
                                     "them all; start one rank for each host, with all its GPUs"});
      }
    }
  }

  // Leaves just this rank's results open, and returns whether there are any.
  bool claim_share(Report& report, const HostView& view) const {
    for (DeviceInfo& device : report.record.devices) {
      device.runner_index = view.index_for(rank_, device.id());
    }
    for (Result& result : report.record.results) {
      result.is_settled = result.is_settled || view.rank_for(result) != rank_;
    }
    return contains(report.record.results, false, &Result::is_settled);
  }

  // Rank 0 will save the report in any case, so a host that cannot goes on.
  std::optional<ReportFile> open_file(const Report& report) {
    const RunSettings& order = state_->order;
    if (order.folder.empty()) {
      return std::nullopt;
    }
    if (!state_->saved_as.empty()) {
      return ReportFile::continuing(state_->saved_as);
    }
    try {
      return ReportFile(order.folder, report);
    } catch (const InputError& error) {
      if (state_->report.empty()) {
        console_.tell(Severity::warning,
                      fmt::format("only rank 0 will save the report: {}", error.what()));
      }
      return std::nullopt;
    }
  }

  HostState* state_;
  int rank_;
  Spec spec_;
  Console console_;
  SignalWatch signals_;
  RunnerOptions runner_options_;
};

}  // namespace

void do_next_step(HostState& state, int rank, const std::function<void()>& on_tick) {
  const bool has_surveyed = contains(state.inventories, rank, &RankInventory::rank);
  if (!has_surveyed) {
    state.inventories.push_back({.rank = rank});
  }
  try {
    if (state.signal != 0 || state.is_halted) {
      return;
    }
    RankSteps turn(state, rank, on_tick);
    if (!has_surveyed) {
      turn.inventory();
    } else if (state.report.empty()) {
      turn.begin();
    } else {
      turn.measure();
    }
  } catch (const Interrupted& interruption) {
    state.signal = interruption.signal();
  } catch (const std::exception& error) {
    state.failures.push_back(fmt::format("rank {} failed: {}", rank, error.what()));
  }
}

void add_failures(const HostState& state, Report& report) {
  for (const std::string& failure : state.failures) {
    report.record.note_once(
        {.code = "run_failed", .severity = Severity::error, .message = failure});
    report.complete = false;
  }
}

}  // namespace gpubench::mpi
