#include "cli/show.hpp"

#include "analysis/findings/diagnose.hpp"
#include "cli/reading.hpp"
#include "output/formats/csv.hpp"
#include "output/formats/markdown.hpp"
#include "output/formats/table.hpp"
#include "output/html/page.hpp"
#include "output/summary.hpp"
#include "shell/exit_code.hpp"

namespace gpubench {
namespace {

enum class ShowFormat : std::uint8_t { table, csv, markdown, html };
constexpr auto enum_names(ShowFormat /*tag*/) {
  return names("table", "csv", "markdown", "html");
}

std::string render(std::span<const Report> reports, ShowFormat format, bool with_colour) {
  if (format == ShowFormat::csv) {
    return to_csv(reports);
  }
  if (format == ShowFormat::html) {
    return to_html(reports);
  }
  std::string text;
  for (const Report& report : reports) {
    text += text.empty() ? "" : "\n";
    text += format == ShowFormat::markdown ? to_markdown(summarize(report))
                                           : to_table(summarize(report), with_colour);
  }
  return text;
}

}  // namespace

int show_command(const ShowArguments& arguments, Console& console) {
  const auto format = parse_name<ShowFormat>("--format", arguments.format);
  const auto files = report_files(arguments.reports);
  require_reports(files, arguments.reports);
  std::vector<Report> reports;
  const auto unreadable = read_reporting_errors(files, console, [&](Report report) {
    add_missing_diagnoses(report.record);
    reports.push_back(std::move(report));
  });
  if (!reports.empty()) {
    console.print(render(reports, format, console.stdout_has_colour()));
  }
  return unreadable.empty() ? exit_code::success : exit_code::bad_input;
}

}  // namespace gpubench
