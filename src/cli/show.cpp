#include "cli/show.hpp"

#include "analysis/findings/diagnose.hpp"
#include "cli/reading.hpp"
#include "output/formats/csv.hpp"
#include "output/formats/format.hpp"
#include "output/html/page.hpp"
#include "output/summary.hpp"
#include "shell/exit_code.hpp"

namespace gpubench {
namespace {

constexpr std::array show_formats{Format::table, Format::csv, Format::markdown, Format::html};

std::string render_reports(std::span<const Report> reports, Format format, bool with_colour) {
  if (format == Format::csv) {
    return to_csv(reports);
  }
  if (format == Format::html) {
    return to_html(reports);
  }
  std::string text;
  for (const Report& report : reports) {
    text += text.empty() ? "" : "\n";
    text += render(summarize(report), format, with_colour);
  }
  return text;
}

}  // namespace

int show_command(const ShowArguments& arguments, Console& console) {
  const auto format = parse_format(arguments.format, show_formats);
  const auto files = report_files(arguments.reports);
  require_reports(files, arguments.reports);
  std::vector<Report> reports;
  const auto unreadable = read_reporting_errors(files, console, [&](Report report) {
    add_missing_diagnoses(report.record);
    reports.push_back(std::move(report));
  });
  if (!reports.empty()) {
    console.print(render_reports(reports, format, console.stdout_has_colour()));
  }
  return unreadable.empty() ? exit_code::success : exit_code::bad_input;
}

}  // namespace gpubench
