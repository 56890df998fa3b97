#include "cli/run.hpp"

#include <system_error>

#include "dispatch/inventory.hpp"
#include "dispatch/planner.hpp"
#include "output/check.hpp"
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

// Its errors, which would scroll away on stderr, and what concerns the cards and the figures.
std::vector<Finding> findings_for_table(const Record& record) {
  std::vector<Finding> findings = record.findings;
  std::erase_if(findings, [](const Finding& finding) {
    return !finding.evidence && finding.severity != Severity::error;
  });
  return findings;
}

CheckView check_of(const Report& report, const RunRequest& request) {
  return {.report = &report, .judgement = judge(report, {.ignored = request.ignored})};
}

std::string render_run(const CheckView& check, const RunRequest& request, bool with_verdict,
                       bool with_colour) {
  const Report& report = *check.report;
  if (request.format == Format::json) {
    return to_json_text(report);
  }
  if (request.format == Format::csv) {
    return to_csv({&report, 1});
  }
  if (request.format == Format::markdown) {
    const Report saved = without_paths(report);
    return to_markdown(with_verdict ? check_of(saved, request).document() : summarize(saved));
  }
  const std::string table =
      to_table(Document{.sections = result_sections(report, findings_for_table(report.record))},
               with_colour);
  return with_verdict ? table + '\n' + check.text() : table;
}

int dry_run(const RunRequest& request, const RunnerOptions& runner_options, Console& console) {
  Run run = begin_run(request.spec, request.labels);
  RunLog& log = run.log;
  log.append(make_plan(request.spec,
                       finish_inventory(take_inventory(selectors_of(request.spec), runner_options)),
                       scan_bus()));
  log_other_conditions(run, request.repeated);
  for (const Finding& finding : log.record().findings) {
    console.tell(finding.severity, finding.message);
  }
  console.print(describe_plan(log.last_plan(), request.format, console.stdout_has_colour()));
  return exit_code_of(log.record());
}

int real_run(const RunRequest& request, const RunnerOptions& runner_options, Console& console) {
  Run run = begin_run(request.spec, request.labels);
  RunMonitor monitor(run, open_output(request.output, run.head), console);
  measure_spec(request.spec, runner_options, monitor, run, request.repeated);
  const bool was_saved = monitor.finish();
  const Report report = run.report();
  const CheckView check = check_of(report, request);
  const bool fails = request.spec.is_checked && fails_the_run(check.judgement, report.record);
  const bool with_verdict = fails || (report.record.has_gpu() && check.judgement.blames_the_node());
  if (request.format == Format::json || request.format == Format::csv) {
    tell_warnings(report.record, console);
    if (with_verdict) {
      console.tell(fails ? Severity::error : Severity::warning, check.line());
    }
  }

  if (const auto of_signal =
          print_and_end(render_run(check, request, with_verdict, console.stdout_has_colour()),
                        *runner_options.signals, console)) {
    return *of_signal;
  }
  return std::max(was_saved ? exit_code_of(report.record) : exit_code::machine_failed,
                  fails ? exit_code_of(check.judgement) : exit_code::success);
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
