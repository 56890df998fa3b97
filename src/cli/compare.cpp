#include "cli/compare.hpp"

#include <fmt/format.h>

#include "analysis/compare/runs.hpp"
#include "base/text_file.hpp"
#include "cli/reading.hpp"
#include "output/comparison.hpp"
#include "report/read.hpp"
#include "shell/gate.hpp"

namespace gpubench {
namespace {

namespace fs = std::filesystem;

CompareOptions options_of(const CompareArguments& arguments) {
  constexpr auto choices = names("fail", "pass");
  if (!contains(choices, normalized(arguments.if_no_baseline))) {
    throw InputError(unknown_name_message("--if-no-baseline", arguments.if_no_baseline, choices));
  }
  return {.gate = parse_gate_options(arguments.gate),
          .is_strict = arguments.strict,
          .is_mapped = !arguments.mappings.empty(),
          .may_lack_baseline = normalized(arguments.if_no_baseline) == "pass"};
}

bool is_folder(const std::string& path) {
  std::error_code unknown;
  return !is_standard_input(path) && fs::is_directory(path, unknown);
}

// The new report may lie in the folder already, and must not be its own baseline.
Readings<Report> read_folder(const std::string& path, const std::string& fresh, Console& console) {
  std::vector<fs::path> files = report_files(std::array{path});
  std::erase_if(files, [&](const fs::path& file) {
    std::error_code unknown;
    return fs::equivalent(file, fresh, unknown);
  });
  return read_reporting_errors(files, console, [](Report report) { return report; });
}

Baseline baseline_for(const Report& fresh, std::span<const Report> old, bool is_pooled,
                      std::span<const Mapping> mappings, const CompareOptions& options) {
  return is_pooled ? pooled_baseline(old, fresh, mappings, options.gate)
                   : single_baseline(old.front(), fresh, mappings, options.gate);
}

Readings<Report> read_new(const std::string& path, const GateOptions& gate, Console& console) {
  if (!is_folder(path)) {
    return {.items = {read_report(path)}};
  }
  Readings<Report> runs = read_folder(path, path, console);
  std::erase_if(runs.items, [&](const Report& report) { return gate.is_too_old(report); });
  if (runs.items.empty()) {
    throw InputError(fmt::format("{} has no report to compare; save runs there with --output{}",
                                 path, gate.since ? ", or give an earlier --since" : ""));
  }
  return runs;
}

}  // namespace

int compare_command(const CompareArguments& arguments, Console& console) {
  const auto format = parse_format(arguments.gate.format, gate_formats);
  const std::vector<Mapping> mappings = parse_mappings(arguments.mappings);
  const CompareOptions options = options_of(arguments);
  const std::string fresh_file = arguments.fresh.value_or(arguments.baseline);
  std::error_code unknown;
  if ((!arguments.fresh && mappings.empty()) ||
      (is_folder(fresh_file) && fs::equivalent(fresh_file, arguments.baseline, unknown))) {
    throw InputError(
        "give a BASELINE and then one NEW report, or another folder of runs; gpubench fleet takes "
        "one folder");
  }
  const Readings<Report> fresh = read_new(fresh_file, options.gate, console);
  const Report& first = fresh.items.front();

  const bool is_pooled = is_folder(arguments.baseline);
  Readings<Report> old =
      is_pooled
          ? read_folder(arguments.baseline, fresh_file, console)
          : Readings<Report>{.items = {arguments.fresh ? read_report(arguments.baseline) : first}};
  old.unreadable.insert(old.unreadable.end(), fresh.unreadable.begin(), fresh.unreadable.end());
  if (fresh.items.size() > 1) {
    std::erase_if(old.items, [&](const Report& report) {
      return std::ranges::any_of(fresh.items,
                                 [&](const Report& run) { return is_same_run(report, run); });
    });
  }
  const Comparison comparison =
      fresh.items.size() > 1
          ? compare_runs(old.items, fresh.items, mappings, options)
          : compare_reports(baseline_for(first, old.items, is_pooled, mappings, options), first,
                            options);
  const bool is_refused = comparison.refusal && !comparison.falls_short();
  // A CI server cannot read a JUnit file that is empty.
  if (!is_refused || format == Format::junit) {
    print_view(
        ComparisonView{
            .comparison = &comparison, .unreadable = old.unreadable, .lists_all = arguments.all},
        format, console);
  }
  if (is_refused) {
    throw InputError(comparison.refusal.value_or(""));
  }
  return gate_exit_code(comparison.passes(), old.unreadable);
}

}  // namespace gpubench
