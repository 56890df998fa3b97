#include "cli/verdict_command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/fleet/hosts_of_a_log.hpp"
#include "base/json.hpp"
#include "base/text_file.hpp"
#include "output/formats/markdown.hpp"
#include "output/html/page.hpp"
#include "output/monitoring.hpp"
#include "pipeline/measurement.hpp"
#include "pipeline/run_request.hpp"
#include "report/read.hpp"
#include "shell/gate.hpp"

namespace gpubench {
namespace {

constexpr std::array check_formats{Format::text,  Format::json, Format::markdown,
                                   Format::junit, Format::html, Format::prometheus,
                                   Format::nagios};

// A log may have several hosts. The worst comes first, and speaks for all where a format has room
// for only one.
std::string render_check(std::span<const CheckView> views, Format format) {
  const CheckView& worst = views.front();
  const auto joined = [&](const auto& render) {
    std::vector<std::string> texts(views.size());
    std::ranges::transform(views, texts.begin(), render);
    return fmt::to_string(fmt::join(texts, "\n"));
  };
  switch (format) {
    case Format::json:
      return to_text_by_lines(json_of(views));
    case Format::markdown:
      return joined([](const CheckView& view) { return to_markdown(view.document()); });
    case Format::junit:
      return to_junit(tests_of(views));
    case Format::html:
      return to_html(views);
    case Format::prometheus:
      return to_metrics(views, views.size() > 1);
    case Format::nagios:
      return to_nagios(worst);
    default:
      return joined(std::mem_fn(&CheckView::text));
  }
}

CheckOptions parse_options(const VerdictArguments& arguments) {
  constexpr auto choices = names("fail", "skip");
  if (!contains(choices, normalized(arguments.if_busy))) {
    throw InputError(unknown_name_message("--if-busy", arguments.if_busy, choices));
  }
  CheckOptions options{.is_strict = arguments.strict,
                       .skips_busy_gpus = normalized(arguments.if_busy) == "skip",
                       .ignored = parse_ignored(arguments.ignored)};
  if (arguments.gpus) {
    options.gpus = parse_count(*arguments.gpus).value_or(0);
    if (options.gpus == 0U) {
      throw InputError("--gpus: give a number from 1 up, not " + in_quotes(*arguments.gpus));
    }
  }
  return options;
}

}  // namespace

Format parse_verdict_format(const VerdictArguments& arguments) {
  return parse_format(arguments.format, check_formats);
}

CheckRun parse_check_run(const VerdictArguments& arguments) {
  return {.devices = arguments.devices,
          .labels = parse_labels(arguments.labels),
          .output = parse_output(arguments.output),
          .is_verbose = arguments.verbose,
          .options = parse_options(arguments)};
}

std::optional<Report> read_reference(const VerdictArguments& arguments) {
  if (!arguments.like) {
    return std::nullopt;
  }
  return for_flag("like", [&file = *arguments.like] {
    Report reference = read_report(file);
    if (!reference.record.has_gpu() || !reference.complete) {
      throw InputError(fmt::format(
          "{} has no GPU, or is incomplete; save a healthy node's with gpubench check --output",
          input_name(file)));
    }
    return reference;
  });
}

Answer answer_for(std::vector<Report> reports, const CheckOptions& options, Format format) {
  if (format == Format::markdown || format == Format::html) {
    std::ranges::transform(reports, reports.begin(), without_paths);
  }
  std::vector<CheckView> views;
  for (Judgement& judgement : judge_each(reports, options)) {
    views.push_back({.report = &reports[views.size()], .judgement = std::move(judgement)});
  }
  std::ranges::stable_sort(views, std::greater{}, [](const CheckView& view) {
    const Judgement& judgement = view.judgement;
    return std::tuple{judgement.blames_the_node(), exit_code_of(judgement),
                      !judgement.warnings.empty()};
  });
  const Judgement& worst = views.front().judgement;
  return {.text = render_check(views, format),
          .exit_code = format == Format::nagios ? nagios_exit_code(worst) : exit_code_of(worst)};
}

}  // namespace gpubench
