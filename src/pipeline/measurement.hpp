#pragma once

#include "analysis/check/judgement.hpp"
#include "pipeline/run_monitor.hpp"
#include "spec/spec.hpp"

// The steps that every command which measures goes through.
namespace gpubench {

RunnerOptions runner_options_for(const Spec& spec, SignalWatch& signals, bool is_verbose,
                                 Console& console);

// Null without an output. Throws InputError.
std::optional<ReportFile> open_output(const std::optional<std::filesystem::path>& output,
                                      const Report& report);

// Runs those jobs of the log's last plan. Throws Interrupted.
void measure_jobs(std::span<const PlannedJob> jobs, RunLog& log,
                  std::unique_ptr<RunnerClient> fresh_runner, const RunnerOptions& runner_options,
                  RunMonitor& monitor);

// Logs what can only be said of a whole run, and marks it complete.
void conclude(Run& run);

// Logs the findings about the cards and the figures, however the run has ended.
void log_diagnoses(Run& run);

// Runs `steps`, and gives a finding for whatever ends them early, except an InputError.
std::optional<Finding> early_end_of(const std::function<void()>& steps);
// The same, and logs it.
void record_early_end(RunLog& log, const std::function<void()>& steps);

// Of a run that has been planned: logs what differs from each report that it repeats.
void log_other_conditions(Run& run, std::span<const Report> repeated);

// Finds the devices, plans, measures and concludes. Throws InputError for a plan that is refused;
// however else it ends, the run's report is fit to be saved.
void measure_spec(const Spec& spec, RunnerOptions runner_options, RunMonitor& monitor, Run& run,
                  std::span<const Report> repeated = {});

// Those about the cards and the figures, which nobody would see in output that goes to a program.
void tell_warnings(const Record& record, Console& console);

// Lets signals act again, and prints a run's answer. Returns the exit code if one has ended the
// run.
std::optional<int> print_and_end(std::string_view text, SignalWatch& signals, Console& console);

int exit_code_of(const Record& record);
int exit_code_of(const Judgement& judgement);

// Whether `check` fails a run's report. A CPU that was chosen on purpose cannot be judged, and need
// not be.
bool fails_the_run(const Judgement& judgement, const Record& record);

}  // namespace gpubench
