#include "cli/run.hpp"

#include <system_error>

#include "cli/dry_run.hpp"
#include "cli/exit_code.hpp"
#include "cli/measurement.hpp"
#include "dispatch/inventory.hpp"
#include "dispatch/plan.hpp"
#include "output/csv.hpp"
#include "output/markdown.hpp"
#include "output/summary.hpp"
#include "output/table.hpp"
#include "report/json.hpp"
#include "report/read.hpp"

namespace gpubench {
namespace {

std::string render(const Report& report, Format format, bool with_colour) {
  switch (format) {
    case Format::json:
      return to_json_text(report);
    case Format::csv:
      return to_csv({&report, 1});
    case Format::markdown:
      // It is pasted into tickets, so it shows the report as saved, without whole paths.
      return to_markdown(summarize(parse_report(to_json_text(report), "the report")));
    case Format::table:
      break;
  }
  return to_table(Document{.sections = result_sections(report, diagnoses_in(report.record))},
                  with_colour);
}

int dry_run(const RunRequest& request, const Supervision& supervision, Console& console) {
  const Record plan = make_plan(
      request.spec, finish_inventory(take_inventory(selectors_of(request.spec), supervision)),
      take_census());
  for (const Finding& finding : plan.findings) {
    console.tell(finding.severity, finding.message);
  }
  console.print(
      describe_plan(plan, request.spec.rounds, request.format, console.stdout_has_colour()));
  return exit_code_of(plan);
}

int real_run(const RunRequest& request, const Supervision& supervision, Console& console) {
  Report report = begin_report(request.spec, request.labels);
  RunMonitor monitor(report, open_output(request.output, report), request.spec.rounds, console);
  measure_spec(request.spec, supervision, monitor, report);
  const bool was_saved = monitor.finish();
  if (request.format == Format::json || request.format == Format::csv) {
    tell_warnings(report.record, console);
  }

  const auto signal = supervision.signals->release();
  try {
    console.print(render(report, request.format, console.stdout_has_colour()));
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
  const RunRequest request = understand(arguments, find_installation(), console);
  SignalWatch signals;
  const Supervision supervision =
      supervision_for(request.spec, signals, arguments.verbose, console);
  return arguments.dry_run ? dry_run(request, supervision, console)
                           : real_run(request, supervision, console);
}

}  // namespace gpubench
