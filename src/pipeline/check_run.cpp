#include "pipeline/check_run.hpp"

#include <fmt/format.h>

#include <cmath>
#include <thread>

#include "dispatch/check_plan.hpp"
#include "dispatch/hung_gpus.hpp"
#include "machine/host_lock.hpp"
#include "pipeline/measurement.hpp"
#include "report/json.hpp"
#include "spec/overrides.hpp"
#include "spec/read.hpp"

namespace gpubench {
namespace {

// A copy of 64 MiB fills any link, and a wait is half a percent of such a batch.
constexpr const char* check_spec = R"({
  "devices": "gpu", "rounds": 1, "batch_seconds": 0.002, "parallel": true,
  "check": true,
  "benchmarks": [
    {"benchmark": ["h2d", "d2h", "duplex"], "size": "64MiB"},
    {"benchmark": "d2d"},
    {"benchmark": ["h2d", "d2h"], "size": "64MiB", "together": true},
    {"benchmark": "p2p", "size": "64MiB", "pattern": ["pair", "ring"]}
  ]
})";

// These are shares of the deadline. The driver's start may be tried twice: see find_hung_gpus().
constexpr double share_for_the_lock = 0.5;
constexpr double share_for_a_start = 0.45;
constexpr double share_for_a_case = 1.0 / 6;
// A healthy card's first case takes most of a second.
constexpr double least_timeout_seconds = 2;
// A step that the deadline cuts off after so long is taken to hang.
constexpr double seconds_of_a_hang = 1.5;
// Judging takes CPU time from the runner, so it is kept up to date only near the deadline.
constexpr double closing_seconds = 2;
constexpr double seconds_between_standings = 0.1;

Spec spec_for(const CheckRun& request) {
  Spec spec = apply_overrides(parse_spec(check_spec, "check"), {.devices = request.devices});
  spec.name = request.name;
  spec.timeout_seconds = std::clamp(share_for_a_case * request.deadline.seconds,
                                    least_timeout_seconds, spec.timeout_seconds);
  return spec;
}

class NodeCheck {
 public:
  NodeCheck(const CheckRun& request, SignalWatch& signals, Console& console,
            const OnStanding& on_standing)
      : request_(&request),
        console_(&console),
        on_standing_(&on_standing),
        signals_(&signals),
        spec_(spec_for(request)),
        run_(begin_run(spec_, request.labels)) {}

  Report run() {
    enter("opening its files", false);
    std::optional<ReportFile> file = open_output(request_->output, run_.head);
    record_early_end(run_.log, [&] { measure(); });
    note_time();
    log_diagnoses(run_);
    if (file) {
      save(*file);
    }
    return run_.report();
  }

 private:
  void measure() {
    RunnerOptions options = runner_options();
    const HostLock lock{SystemFiles{}};
    take(lock);
    enter("looking for devices", true);
    const BusScan bus_scan = scan_bus();
    options.two_queues_suffice = expects_one_gpu(spec_, bus_scan);
    Inventory inventory = take_check_inventory(spec_, bus_scan, options);
    run_.log.append(make_check_plan(spec_, inventory.backends, bus_scan));
    if (std::ranges::any_of(run_.log.record().findings, [](const Finding& finding) {
          return finding.code == Code::runner_failed && finding.severity == Severity::error;
        })) {
      enter("opening each GPU by itself", true);
      run_.log.append_findings(find_hung_gpus(bus_scan, options));
    }
    run_plan(std::move(inventory.runner), options);
    if (auto again = plan_again(run_.log, rows_to_confirm(run_.report(), request_->options))) {
      run_.log.append(std::move(*again));
      run_plan(nullptr, options);
    }
    conclude(run_);
  }

  RunnerOptions runner_options() {
    RunnerOptions options = runner_options_for(spec_, *signals_, request_->is_verbose, *console_);
    options.timeout_flag = request_->deadline_flag;
    options.start_timeout_seconds =
        std::max(least_timeout_seconds, share_for_a_start * request_->deadline.seconds);
    options.seconds_to_die = 1;
    options.gives_up_at_once = true;
    options.on_tick = [this] {
      if (request_->deadline.seconds_left() < closing_seconds &&
          since_standing_.seconds() >= seconds_between_standings) {
        tell_standing();
      }
    };
    return options;
  }

  void take(const HostLock& lock) {
    const Deadline& deadline = request_->deadline;
    while (!lock.try_to_take()) {
      if (deadline.since_start.seconds() > share_for_the_lock * deadline.seconds) {
        throw std::runtime_error("another check has had this host for half of the deadline");
      }
      has_waited_ = true;
      signals_->throw_if_received();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  void run_plan(std::unique_ptr<RunnerClient> runner, const RunnerOptions& options) {
    const auto on_step = [this](const Step& step) {
      const PlannedRow& row = *step.row;
      const bool is_alone = !row.peer && row.together_devices.empty() && crosses_a_link(row.work);
      doing_ = "measuring " + (is_alone || row.peer ? row.title() : case_name(row.work));
      device_ = is_alone ? std::optional{row.device} : std::nullopt;
      since_step_ = {};
    };
    run_rounds(run_.log.last_plan().jobs, run_.log, std::move(runner), options,
               {.on_step = on_step, .on_result = [](const Result& /*result*/) {}});
    signals_->throw_if_received();
  }

  void save(ReportFile& file) {
    enter("saving the report", false);
    const Report report = run_.report();
    try {
      file.save(report, to_json_text(report));
      console_->tell(Severity::info, "the report is in " + file.path().string());
    } catch (const std::system_error& error) {
      run_.log.append(Finding{
          .code = Code::run_failed,
          .message = fmt::format("cannot save {}: {}", file.path().string(), error.what())});
    }
  }

  void note_time() {
    run_.head.elapsed_seconds = std::round(request_->deadline.since_start.seconds() * 1e3) / 1e3;
  }

  // `waits_for_gpus` says whether the node is to blame if this takes too long.
  void enter(std::string doing, bool waits_for_gpus) {
    doing_ = std::move(doing);
    waits_for_gpus_ = waits_for_gpus;
    device_.reset();
    since_step_ = {};
    tell_standing();
  }

  void tell_standing() {
    Report report = run_.report();
    report.elapsed_seconds = request_->deadline.seconds;
    const bool hangs = since_step_.seconds() >= seconds_of_a_hang;
    const bool was_held_up = has_waited_ || report.record.has_finding(Code::cpu_starved);
    report.record.findings.push_back(
        {.code = waits_for_gpus_ && !was_held_up ? Code::deadline : Code::run_failed,
         .device = hangs ? device_ : std::nullopt,
         .message = fmt::format("the deadline of {:g} s passed while {}",
                                request_->deadline.seconds, doing_)});
    (*on_standing_)(report);
    since_standing_ = {};
  }

  const CheckRun* request_;
  Console* console_;
  const OnStanding* on_standing_;
  SignalWatch* signals_;
  Spec spec_;
  Run run_;

  std::string doing_;
  bool waits_for_gpus_ = false;
  // The only one that the step uses.
  std::optional<std::string> device_;
  Stopwatch since_step_;
  Stopwatch since_standing_;
  bool has_waited_ = false;
};

}  // namespace

Report measure_for_check(const CheckRun& request, SignalWatch& signals, Console& console,
                         const OnStanding& on_standing) {
  return NodeCheck(request, signals, console, on_standing).run();
}

Report unjudged_report(const std::string& why) {
  return {.started = std::time(nullptr),
          .host = {.name = host_name()},
          .record = {.findings = {{.code = Code::run_failed, .message = why}}}};
}

}  // namespace gpubench
