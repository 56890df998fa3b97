#include "cli/compare.hpp"

#include <fmt/format.h>

#include "cli/reading.hpp"
#include "output/comparison.hpp"
#include "report/read.hpp"
#include "shell/gate.hpp"

namespace gpubench {
namespace {

namespace fs = std::filesystem;

std::optional<double> parse_tolerance(const std::optional<std::string>& flag) {
  if (!flag) {
    return std::nullopt;
  }
  std::string_view text = trim(*flag);
  text.remove_suffix(text.ends_with('%') ? 1 : 0);
  const auto percent = parse_number(text);
  if (!percent || *percent < 0) {
    throw InputError(fmt::format("--tolerance: give a percentage from 0 up, like 5 or 2.5, not {}",
                                 in_quotes(*flag)));
  }
  return percent;
}

bool is_folder(const std::string& path) {
  std::error_code unknown;
  return fs::is_directory(path, unknown);
}

struct Folder {
  std::vector<Report> reports;
  std::vector<UnreadableReport> unreadable;
};

// The new report may lie in the folder already, and must not be its own baseline.
Folder read_folder(const std::string& path, const std::string& fresh, Console& console) {
  std::vector<fs::path> files = report_files(std::array{path});
  std::erase_if(files, [&](const fs::path& file) {
    std::error_code unknown;
    return fs::equivalent(file, fresh, unknown);
  });
  Folder folder;
  folder.unreadable = read_reporting_errors(
      files, console, [&](Report report) { folder.reports.push_back(std::move(report)); });
  if (folder.reports.empty()) {
    throw InputError(fmt::format(
        "{} holds no report to compare with; save one from a healthy machine there", path));
  }
  return folder;
}

}  // namespace

int compare_command(const CompareArguments& arguments, Console& console) {
  const auto format = parse_format(arguments.format, gate_formats);
  const std::vector<Mapping> mappings = parse_mappings(arguments.mappings);
  const CompareOptions options{.tolerance_percent = parse_tolerance(arguments.tolerance),
                               .is_strict = arguments.strict,
                               .is_mapped = !mappings.empty()};
  const std::string fresh_file = arguments.fresh.value_or(arguments.baseline);
  if ((!arguments.fresh && mappings.empty()) || is_folder(fresh_file)) {
    throw InputError("give a BASELINE and then one NEW report; gpubench fleet takes many");
  }
  const Report fresh = read_report(fresh_file);

  Folder old;
  std::vector<BaselineReport> baseline;
  if (is_folder(arguments.baseline)) {
    old = read_folder(arguments.baseline, fresh_file, console);
    baseline = pooled_baseline(old.reports, fresh, mappings);
  } else {
    old.reports.push_back(arguments.fresh ? read_report(arguments.baseline) : fresh);
    baseline = {single_baseline(old.reports.front(), fresh, mappings)};
  }
  const Comparison comparison = compare_reports(baseline, fresh, options);
  print_view(ComparisonView{.comparison = &comparison, .unreadable = old.unreadable}, format,
             console);
  return gate_exit_code(comparison.passes(), old.unreadable);
}

}  // namespace gpubench
