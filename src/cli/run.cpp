#include "cli/run.hpp"

#include <system_error>

#include "dispatch/inventory.hpp"
#include "dispatch/planner.hpp"
#include "output/formats/csv.hpp"
#include "output/formats/markdown.hpp"
#include "output/formats/table.hpp"
#include "output/summary.hpp"
#include "pipeline/dry_run.hpp"
#include "pipeline/measurement.hpp"
#include "report/json.hpp"
#include "report/read.hpp"
#include "shell/exit_code.hpp"

namespace gpubench {
namespace {

constexpr std::array run_formats{Format::table, Format::json, Format::csv, Format::markdown};

std::string render_run(const Report& report, Format format, bool with_colour) {
  if (format == Format::json) {
    return to_json_text(report);
  }
  if (format == Format::csv) {
    return to_csv({&report, 1});
  }
  if (format == Format::markdown) {
    // It is pasted into tickets, so it shows the report as saved, without whole paths.
    return to_markdown(summarize(parse_report(to_json_text(report), "the report")));
  }
  return to_table(Document{.sections = result_sections(report, diagnoses_in(report.record))},
                  with_colour);
}

int dry_run(const RunRequest& request, const RunnerOptions& runner_options, Console& console) {
  RunLog log;
  log.append(make_plan(request.spec,
                       finish_inventory(take_inventory(selectors_of(request.spec), runner_options)),
                       scan_bus()));
  for (const Finding& finding : log.record().findings) {
    console.tell(finding.severity, finding.message);
  }
  console.print(describe_plan(log.last_plan(), request.format, console.stdout_has_colour()));
  return exit_code_of(log.record());
}

int real_run(const RunRequest& request, const RunnerOptions& runner_options, Console& console) {
  Run run = begin_run(request.spec, request.labels);
  RunMonitor monitor(run, open_output(request.output, run.head), console);
  measure_spec(request.spec, runner_options, monitor, run);
  const bool was_saved = monitor.finish();
  const Report report = run.report();
  if (request.format == Format::json || request.format == Format::csv) {
    tell_warnings(report.record, console);
  }

  const auto signal = runner_options.signals->release();
  try {
    console.print(render_run(report, request.format, console.stdout_has_colour()));
  } catch (const std::system_error&) {
    // After a hang-up there is no terminal, and the signal is what the exit code must tell.
    if (!signal) {
      throw;
    }
  }
  if (signal) {
    return exit_code::of_signal(*signal);
  }
  return was_saved ? exit_code_of(report.record) : exit_code::machine_failed;
}

}  // namespace

int run_command(const RunArguments& arguments, Console& console) {
  const RunRequest request = make_run_request(arguments, run_formats, console);
  SignalWatch signals;
  const RunnerOptions runner_options =
      runner_options_for(request.spec, signals, arguments.verbose, console);
  return arguments.dry_run ? dry_run(request, runner_options, console)
                           : real_run(request, runner_options, console);
}

}  // namespace gpubench
