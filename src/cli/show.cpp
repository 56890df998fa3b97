#include "cli/show.hpp"

#include "analysis/findings/diagnose.hpp"
#include "cli/reading.hpp"
#include "cli/shown_devices.hpp"
#include "output/formats/csv.hpp"
#include "output/formats/format.hpp"
#include "output/formats/markdown.hpp"
#include "output/html/page.hpp"
#include "output/monitoring.hpp"
#include "output/side_by_side.hpp"
#include "report/anonymous.hpp"
#include "report/json.hpp"
#include "shell/exit_code.hpp"

namespace gpubench {
namespace {

constexpr std::array show_formats{Format::table,    Format::json, Format::csv,
                                  Format::markdown, Format::html, Format::prometheus};
constexpr std::array side_by_side_formats{Format::table, Format::json, Format::csv,
                                          Format::markdown, Format::html};

std::string render_reports(std::span<Report> reports, Format format, bool with_colour) {
  if (format == Format::json) {
    return to_json_text(reports.front());
  }
  std::vector<CheckView> checks;
  for (Report& report : reports) {
    // Judged while it is whole, so that no choice of devices hides a fault.
    if (format != Format::csv) {
      checks.push_back({.report = &report, .judgement = judge(report)});
    }
    narrow(report);
  }
  if (format == Format::csv) {
    return to_csv(reports);
  }
  if (format == Format::html) {
    return to_html(checks);
  }
  if (format == Format::prometheus) {
    return to_metrics(checks, true);
  }
  std::string text;
  for (const CheckView& check : checks) {
    if (checks.size() > 1) {
      text += format == Format::markdown ? to_markdown_item(check.line()) : check.line() + '\n';
    }
  }
  for (const CheckView& check : checks) {
    text += text.empty() ? "" : "\n";
    text += render(check.document(), format, with_colour);
  }
  return text;
}

// For the formats that have no place for findings.
void tell_of_edits(std::span<const Report> reports, Console& console) {
  for (const Report& report : reports) {
    for (const Finding& finding : report.record.findings) {
      if (finding.code == Code::figure_edited) {
        console.tell(Severity::info, report.host.name + ": " + finding.message);
      }
    }
  }
}

Readings<Report> read_shown(std::span<const std::string> arguments, Console& console) {
  const auto files = report_files(arguments);
  require_reports(files, arguments);
  return read_reporting_errors(files, console, [](Report report) {
    add_missing_diagnoses(report);
    return report;
  });
}

// Selectors go by the real names, so they come first.
void prepare(std::span<Report> reports, const ShownDevices& devices, bool is_anonymous) {
  devices.require_matches(reports);
  Anonymizer anonymizer;
  for (Report& report : reports) {
    devices.hide_others(report);
    if (is_anonymous) {
      anonymizer.apply(report);
    }
  }
}

int show_side_by_side(const ShowArguments& arguments, const ShownDevices& devices,
                      Console& console) {
  const auto format = parse_format(arguments.format, side_by_side_formats);
  std::vector<Report> reports;
  std::vector<ReportGroup> groups;
  bool are_all_read = true;
  for (const std::string& argument : arguments.reports) {
    auto [own, unreadable] = read_shown({&argument, 1}, console);
    // The ratios would be to another column than the first that was asked for.
    if (own.empty()) {
      return exit_code::bad_input;
    }
    are_all_read &= unreadable.empty();
    groups.push_back(
        {.source = arguments.anonymous ? "#" + std::to_string(groups.size() + 1) : argument,
         .first = reports.size(),
         .count = own.size()});
    std::ranges::move(own, std::back_inserter(reports));
  }
  prepare(reports, devices, arguments.anonymous);
  const SideBySide table = set_side_by_side(reports, groups, devices.are_chosen());
  for (const std::string& note : format == Format::csv ? table.notes : std::vector<std::string>{}) {
    console.tell(Severity::info, note);
  }
  console.print(render(table, format, console.stdout_has_colour()));
  return are_all_read ? exit_code::success : exit_code::bad_input;
}

}  // namespace

int show_command(const ShowArguments& arguments, Console& console) {
  const ShownDevices devices(arguments.devices);
  if (arguments.side_by_side) {
    return show_side_by_side(arguments, devices, console);
  }
  const auto format = parse_format(arguments.format, show_formats);
  auto [reports, unreadable] = read_shown(arguments.reports, console);
  if (format == Format::json && (reports.size() > 1 || devices.are_chosen())) {
    throw InputError(
        "--format json writes one whole report; give one and no --device, or use --format csv");
  }
  if (!reports.empty()) {
    prepare(reports, devices, arguments.anonymous);
    if (format == Format::csv || format == Format::prometheus) {
      tell_of_edits(reports, console);
    }
    if (format == Format::json &&
        contains(reports.front().record.results, std::optional<Case>{}, &Result::work)) {
      console.tell(Severity::warning,
                   "rows from a later gpubench keep their names and figures, but lose their axes; "
                   "keep the original, or update gpubench");
    }
    console.print(render_reports(reports, format, console.stdout_has_colour()));
  }
  return unreadable.empty() ? exit_code::success : exit_code::bad_input;
}

}  // namespace gpubench
