#include "pipeline/measurement.hpp"

#include <utility>

#include "analysis/compare/conditions.hpp"
#include "analysis/findings/diagnose.hpp"
#include "analysis/findings/verdict.hpp"
#include "base/json.hpp"
#include "dispatch/inventory.hpp"
#include "dispatch/planner.hpp"
#include "machine/installation.hpp"
#include "shell/exit_code.hpp"

namespace gpubench {
namespace {

// Copies in pieces time the driver itself, so they leave it as a program would find it.
bool keeps_to_two_queues(const Entry& entry) {
  return std::ranges::none_of(expand(entry).cases, [](const Case& work) {
    return has_peer(work) || is_collective(work) || work.method == Method::staged ||
           work.method == Method::pipelined || is_divided(work);
  });
}

}  // namespace

RunnerOptions runner_options_for(const Spec& spec, SignalWatch& signals, bool is_verbose,
                                 Console& console) {
  RunnerOptions runner_options{
      .runner_folder = find_installation().runners,
      .timeout_seconds = spec.timeout_seconds,
      .two_queues_suffice = std::ranges::all_of(spec.entries, keeps_to_two_queues),
      .signals = &signals};
  for (const Api& api : apis) {
    runner_options.written_at.emplace(api.name, runner_options.last_written(api.name));
  }
  if (is_verbose) {
    runner_options.on_output = [&console](std::string_view text) { console.pass_on(text); };
  }
  return runner_options;
}

std::optional<ReportFile> open_output(const std::optional<std::filesystem::path>& output,
                                      const Report& report) {
  if (!output) {
    return std::nullopt;
  }
  return ReportFile(*output, report);
}

void measure_jobs(std::span<const PlannedJob> jobs, RunLog& log,
                  std::unique_ptr<RunnerClient> fresh_runner, const RunnerOptions& runner_options,
                  RunMonitor& monitor) {
  run_rounds(jobs, log, std::move(fresh_runner), runner_options,
             {.on_step = [&](const Step& step) { monitor.on_step(step); },
              .on_result = [&](const Result& result) { monitor.on_result(result); }});
  runner_options.signals->throw_if_received();
}

void conclude(Run& run) {
  run.log.append_findings(closing_findings(run.log.record()));
  run.head.complete = true;
}

void log_diagnoses(Run& run) {
  run.log.append_findings(
      missing_diagnoses(run.log.record(), run.head.elapsed_seconds.value_or(0)));
}

std::optional<Finding> early_end_of(const std::function<void()>& steps) {
  try {
    steps();
  } catch (const Interrupted& interruption) {
    return Finding{.code = Code::interrupted, .message = interruption.what()};
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    return Finding{.code = Code::run_failed, .message = error.what()};
  }
  return std::nullopt;
}

void record_early_end(RunLog& log, const std::function<void()>& steps) {
  if (auto ending = early_end_of(steps)) {
    log.append(std::move(*ending));
  }
}

void log_other_conditions(Run& run, std::span<const Report> repeated) {
  for (const Report& report : repeated) {
    if (auto finding = find_other_conditions(report, run.report())) {
      run.log.append(std::move(*finding));
    }
  }
}

void measure_spec(const Spec& spec, RunnerOptions runner_options, RunMonitor& monitor, Run& run,
                  std::span<const Report> repeated) {
  runner_options.on_tick = [&] { monitor.on_tick(); };
  record_early_end(run.log, [&] {
    Inventory inventory = take_inventory(selectors_of(spec), runner_options);
    run.log.append(make_plan(spec, inventory.backends, scan_bus()));
    log_other_conditions(run, repeated);
    measure_jobs(run.log.last_plan().jobs, run.log, std::move(inventory.runner), runner_options,
                 monitor);
    conclude(run);
  });
  log_diagnoses(run);
}

void tell_warnings(const Record& record, Console& console) {
  for (const Finding& finding : record.findings) {
    // Those without evidence were told as they came up.
    if (finding.evidence && finding.severity == Severity::warning) {
      console.tell(finding.severity, finding.message);
    }
  }
}

std::optional<int> print_and_end(std::string_view text, SignalWatch& signals, Console& console) {
  const auto signal = signals.release();
  try {
    console.print(text);
  } catch (const std::system_error&) {
    // After a hang-up there is no terminal, and the signal is what the exit code must tell.
    if (!signal) {
      throw;
    }
  }
  return signal ? std::optional{exit_code::of_signal(*signal)} : std::nullopt;
}

int exit_code_of(const Record& record) {
  switch (verdict_of(record)) {
    case Verdict::passed:
      return exit_code::success;
    case Verdict::expectation_unmet:
      return exit_code::fell_short;
    case Verdict::machine_failed:
      break;
  }
  return exit_code::machine_failed;
}

int exit_code_of(const Judgement& judgement) {
  if (!judgement.has_failed()) {
    return exit_code::success;
  }
  const bool has_machine_failed = std::ranges::any_of(judgement.faults, [](const Complaint& fault) {
    return fault.grade == Grade::failure && fault.blames_the_node();
  });
  return judgement.blames_the_node() && !has_machine_failed ? exit_code::fell_short
                                                            : exit_code::machine_failed;
}

bool fails_the_run(const Judgement& judgement, const Record& record) {
  return judgement.has_failed() && (record.has_gpu() || record.has_finding(Code::cpu_fallback));
}

}  // namespace gpubench
