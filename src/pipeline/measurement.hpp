#pragma once

#include "pipeline/run_monitor.hpp"
#include "spec/spec.hpp"

// The steps that every command which measures goes through.
namespace gpubench {

RunnerOptions runner_options_for(const Spec& spec, SignalWatch& signals, bool is_verbose,
                                 Console& console);

// For a run that starts now, on this host.
Report begin_report(const Spec& spec, Labels labels);

// Null without an output. Throws InputError.
std::optional<ReportFile> open_output(const std::optional<std::filesystem::path>& output,
                                      const Report& report);

// Measures the record's results that are not settled. Throws Interrupted.
void measure_results(Record& record, unsigned rounds, std::unique_ptr<RunnerClient> fresh_runner,
                     const RunnerOptions& runner_options, RunMonitor& monitor);

// Adds what can only be said of a whole run, and marks the report complete.
void conclude(Report& report);

// Runs `steps`, and makes a finding of whatever ends them early, except an InputError.
void record_early_end(Report& report, const std::function<void()>& steps);

// FoundTargets the devices, plans, measures and concludes. Throws InputError for a plan that is
// refused; however else it ends, the report is fit to be saved.
void measure_spec(const Spec& spec, RunnerOptions runner_options, RunMonitor& monitor,
                  Report& report);

// The findings about the card and the figures. The others are told as they come up.
std::vector<Finding> diagnoses_in(const Record& record);

// For output that goes to a program, where nobody would see them.
void tell_warnings(const Record& record, Console& console);

int exit_code_of(const Record& record);

}  // namespace gpubench
