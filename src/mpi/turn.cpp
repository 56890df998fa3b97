#include "mpi/turn.hpp"

#include <fmt/format.h>

#include "analysis/findings.hpp"
#include "cli/measurement.hpp"
#include "dispatch/inventory.hpp"
#include "dispatch/plan.hpp"
#include "mpi/host_view.hpp"
#include "report/json.hpp"
#include "report/read.hpp"
#include "spec/read.hpp"

namespace gpubench::mpi {
namespace {

// The staged copy, the checking and a CPU's kernels all gain from threads up to about here.
constexpr std::size_t ample_cpus = 8;

class Turn {
 public:
  Turn(Baton& baton, int rank)
      : baton_(&baton), rank_(rank), spec_(parse_spec(baton.order.spec, "rank 0's spec").spec) {
    // Rank 0 tells the notes, once.
    console_.be_quiet();
    console_.speak_for(baton.host);
    supervision_ = supervision_for(spec_, signals_, baton.order.is_verbose, console_);
  }

  void survey() {
    baton_->surveys.back().backends =
        finish_inventory(take_inventory(selectors_of(spec_), supervision_));
  }

  void measure() {
    const HostView view(baton_->surveys);
    const bool is_first = baton_->report.empty();
    const bool is_last = rank_ == baton_->surveys.back().rank;
    Report report = plan(view);
    const std::size_t findings_told = is_first ? 0 : report.record.findings.size();
    const bool has_work = claim_share(report, view) && !baton_->order.is_dry_run;
    if (!is_first && !is_last && !has_work) {
      return;
    }

    RunMonitor monitor(report, open_file(report), spec_.rounds, console_);
    monitor.tell_findings_from(findings_told);
    supervision_.on_tick = [&] { monitor.on_tick(); };
    keep_what_is_measured(report, [&] {
      if (has_work) {
        record_binding(report);
        measure_results(report.record, spec_.rounds, nullptr, supervision_, monitor);
      }
      if (is_last && !baton_->order.is_dry_run) {
        conclude(report);
        add_missing_diagnoses(report.record);
      }
    });
    monitor.finish("rank 0 will save it");
    baton_->report = to_json_text(report);
    baton_->saved_as = monitor.saved_path().value_or("").string();
    signals_.throw_if_received();
  }

 private:
  // Every rank makes the same plan. What the earlier ones have measured comes with the baton.
  [[nodiscard]] Report plan(const HostView& view) const {
    Report report = begin_report(spec_, baton_->order.labels);
    report.host.cpu_binding.reset();
    report.record = make_plan(spec_, view.backends(), take_census());
    if (baton_->report.empty()) {
      skip_what_no_rank_reaches(report.record, view);
      return report;
    }
    Report earlier = parse_report(baton_->report, "the report of the earlier ranks");
    std::map<std::string, const Result*> planned;
    for (const Result& result : report.record.results) {
      planned[result.title()] = &result;
    }
    for (Result& result : earlier.record.results) {
      const auto own = planned.find(result.title());
      result.is_settled = own == planned.end() || own->second->is_settled;
      if (own != planned.end()) {
        result.expectations = own->second->expectations;
      }
    }
    earlier.record.backends = view.backends();
    return earlier;
  }

  static void skip_what_no_rank_reaches(Record& record, const HostView& view) {
    for (Result& result : record.results) {
      if (!result.is_settled && !view.rank_for(result)) {
        result.reason = "no rank sees all the devices that take part";
        record.note_once({.code = "devices_apart",
                          .severity = Severity::warning,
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

  void record_binding(Report& report) const {
    const SystemFiles files;
    const auto own = describe_host(files).cpu_binding;
    const auto online = files.read("/sys/devices/system/cpu/online");
    if (!own) {
      return;
    }
    auto& all = report.host.cpu_binding;
    if (!all || (*all != *own && !contains(split(*all, ','), *own))) {
      all = all ? *all + "," + *own : *own;
    }
    const std::size_t cpus = count_cpus(*own);
    const std::size_t of = count_cpus(online.value_or(*own));
    if (cpus < std::min(of, ample_cpus)) {
      report.record.findings.push_back(
          {.code = "binding_narrow",
           .severity = Severity::warning,
           .message =
               fmt::format("rank {} is bound to {} of {} CPUs ({}), which slows staged copies "
                           "and a CPU's figures, and may be far from the GPU; use mpirun "
                           "--bind-to none, or srun --cpu-bind=none with more --cpus-per-task",
                           rank_, cpus, of, *own)});
    }
  }

  // Rank 0 will save the report in any case, so a host that cannot goes on.
  std::optional<ReportFile> open_file(const Report& report) {
    const Order& order = baton_->order;
    if (order.folder.empty()) {
      return std::nullopt;
    }
    try {
      return ReportFile(baton_->saved_as.empty() ? order.folder : baton_->saved_as, report);
    } catch (const InputError& error) {
      console_.tell(Severity::warning,
                    fmt::format("only rank 0 will save the report: {}", error.what()));
      return std::nullopt;
    }
  }

  Baton* baton_;
  int rank_;
  Spec spec_;
  Console console_;
  SignalWatch signals_;
  Supervision supervision_;
};

}  // namespace

void take_turn(Baton& baton, int rank) {
  const bool has_surveyed = contains(baton.surveys, rank, &Survey::rank);
  if (!has_surveyed) {
    baton.surveys.push_back({.rank = rank});
  }
  try {
    if (baton.signal == 0) {
      Turn turn(baton, rank);
      has_surveyed ? turn.measure() : turn.survey();
    }
  } catch (const Interrupted& interruption) {
    baton.signal = interruption.signal();
  } catch (const std::exception& error) {
    baton.failures.push_back(fmt::format("rank {} failed: {}", rank, error.what()));
  }
}

}  // namespace gpubench::mpi
