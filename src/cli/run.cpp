#include "cli/run.hpp"

#include <fmt/format.h>

#include <iterator>
#include <system_error>

#include "analysis/findings.hpp"
#include "analysis/verdict.hpp"
#include "cli/dry_run.hpp"
#include "cli/exit_code.hpp"
#include "cli/run_monitor.hpp"
#include "dispatch/inventory.hpp"
#include "dispatch/plan.hpp"
#include "output/csv.hpp"
#include "output/markdown.hpp"
#include "output/summary.hpp"
#include "output/table.hpp"
#include "report/json.hpp"
#include "spec/write.hpp"

namespace gpubench {
namespace {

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

// The other findings have been on stderr, as they came up.
std::vector<Finding> diagnoses_in(const Record& record) {
  std::vector<Finding> findings = record.findings;
  std::erase_if(findings, [](const Finding& finding) { return !finding.evidence; });
  return findings;
}

std::string render(const Report& report, Format format, bool with_colour) {
  switch (format) {
    case Format::json:
      return to_json_text(report);
    case Format::csv:
      return to_csv({&report, 1});
    case Format::markdown:
      return to_markdown(summarize(report));
    case Format::table:
      break;
  }
  return to_table(Document{.sections = result_sections(report, diagnoses_in(report.record))},
                  with_colour);
}

int dry_run(const RunRequest& request, const Supervision& supervision, Console& console) {
  const Record plan =
      make_plan(request.spec, take_inventory(selectors_of(request.spec), supervision).backends,
                take_census());
  for (const Finding& finding : plan.findings) {
    console.tell(finding.severity, finding.message);
  }
  console.print(
      describe_plan(plan, request.spec.rounds, request.format, console.stdout_has_colour()));
  return exit_code_of(plan);
}

// However it ends, the report is left fit to be saved.
void measure(const Spec& spec, Supervision supervision, RunMonitor& monitor, Report& report) {
  Record& record = report.record;
  supervision.on_tick = [&] { monitor.on_tick(); };
  try {
    Inventory inventory = take_inventory(selectors_of(spec), supervision);
    record = make_plan(spec, inventory.backends, take_census());
    run_rounds(record, spec.rounds, std::move(inventory.runner), supervision,
               {.on_step = [&](const Step& step) { monitor.on_step(step); },
                .on_result = [&](const Result& result) { monitor.on_result(result); }});
    supervision.signals->throw_if_received();
    std::ranges::move(closing_findings(record), std::back_inserter(record.findings));
    report.complete = true;
  } catch (const Interrupted& interruption) {
    record.findings.push_back(
        {.code = "interrupted", .severity = Severity::warning, .message = interruption.what()});
  } catch (const std::exception& error) {
    record.findings.push_back(
        {.code = "run_failed", .severity = Severity::error, .message = error.what()});
  }
}

// For the formats that go to a program, where nobody would see them.
void tell_warnings(const Record& record, Console& console) {
  for (const Finding& finding : diagnoses_in(record)) {
    if (finding.severity == Severity::warning) {
      console.tell(finding.severity, finding.message);
    }
  }
}

int real_run(const RunRequest& request, const Supervision& supervision, Console& console) {
  Report report{.started = std::time(nullptr),
                .labels = request.labels,
                .spec = spec_to_json(request.spec),
                .host = describe_host(SystemFiles{})};
  std::optional<ReportFile> file;
  if (request.output) {
    file.emplace(*request.output, report);
  }
  RunMonitor monitor(report, file, request.spec.rounds, console);
  measure(request.spec, supervision, monitor, report);
  add_missing_diagnoses(report.record);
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
  const Installation installation = find_installation();
  const RunRequest request = understand(arguments, installation);
  if (arguments.quiet) {
    console.be_quiet();
  }
  SignalWatch signals;
  Supervision supervision{.runner_folder = installation.runners,
                          .timeout_seconds = request.spec.timeout_seconds,
                          .signals = &signals};
  if (arguments.verbose) {
    supervision.on_output = [&](std::string_view text) { console.pass_on(text); };
  }
  return arguments.dry_run ? dry_run(request, supervision, console)
                           : real_run(request, supervision, console);
}

}  // namespace gpubench
