#include "pipeline/measurement.hpp"

#include <iterator>

#include "analysis/findings/diagnose.hpp"
#include "analysis/findings/verdict.hpp"
#include "base/json.hpp"
#include "dispatch/inventory.hpp"
#include "dispatch/planner.hpp"
#include "machine/installation.hpp"
#include "shell/exit_code.hpp"
#include "spec/write.hpp"

namespace gpubench {

RunnerOptions runner_options_for(const Spec& spec, SignalWatch& signals, bool is_verbose,
                                 Console& console) {
  RunnerOptions runner_options{.runner_folder = find_installation().runners,
                               .timeout_seconds = spec.timeout_seconds,
                               .batch_seconds = spec.batch_seconds,
                               .signals = &signals};
  if (is_verbose) {
    runner_options.on_output = [&console](std::string_view text) { console.pass_on(text); };
  }
  return runner_options;
}

Report begin_report(const Spec& spec, Labels labels) {
  return {.started = std::time(nullptr),
          .labels = std::move(labels),
          .spec = spec_to_text(spec),
          .spec_name = spec.name,
          .host = describe_host(SystemFiles{})};
}

std::optional<ReportFile> open_output(const std::optional<std::filesystem::path>& output,
                                      const Report& report) {
  if (!output) {
    return std::nullopt;
  }
  return ReportFile(*output, report);
}

void measure_results(Record& record, unsigned rounds, std::unique_ptr<RunnerClient> fresh_runner,
                     const RunnerOptions& runner_options, RunMonitor& monitor) {
  run_rounds(record, rounds, std::move(fresh_runner), runner_options,
             {.on_step = [&](const Step& step) { monitor.on_step(step); },
              .on_result = [&](const Result& result) { monitor.on_result(result); }});
  runner_options.signals->throw_if_received();
}

void conclude(Report& report) {
  std::ranges::move(closing_findings(report.record), std::back_inserter(report.record.findings));
  report.complete = true;
}

void record_early_end(Report& report, const std::function<void()>& steps) {
  try {
    steps();
  } catch (const Interrupted& interruption) {
    report.record.findings.push_back(
        {.code = "interrupted", .severity = Severity::warning, .message = interruption.what()});
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    report.record.findings.push_back(
        {.code = "run_failed", .severity = Severity::error, .message = error.what()});
  }
}

void measure_spec(const Spec& spec, RunnerOptions runner_options, RunMonitor& monitor,
                  Report& report) {
  runner_options.on_tick = [&] { monitor.on_tick(); };
  record_early_end(report, [&] {
    Inventory inventory = take_inventory(selectors_of(spec), runner_options);
    report.record = make_plan(spec, inventory.backends, scan_bus());
    measure_results(report.record, spec.rounds, std::move(inventory.runner), runner_options,
                    monitor);
    conclude(report);
  });
  add_missing_diagnoses(report.record);
}

std::vector<Finding> diagnoses_in(const Record& record) {
  std::vector<Finding> findings = record.findings;
  std::erase_if(findings, [](const Finding& finding) { return !finding.evidence; });
  return findings;
}

void tell_warnings(const Record& record, Console& console) {
  for (const Finding& finding : diagnoses_in(record)) {
    if (finding.severity == Severity::warning) {
      console.tell(finding.severity, finding.message);
    }
  }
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

}  // namespace gpubench
