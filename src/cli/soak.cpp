#include "cli/soak.hpp"

#include <fmt/format.h>

#include "base/size.hpp"
#include "base/time.hpp"
#include "pipeline/measurement.hpp"
#include "pipeline/soak_run.hpp"
#include "spec/overrides.hpp"

namespace gpubench {
namespace {

constexpr double longest_soak_seconds = 30.0 * seconds_per_day;

double parse_duration(const std::string& text) {
  const auto seconds = parse_span(text);
  if (!seconds || *seconds < 1 || *seconds > longest_soak_seconds) {
    throw InputError(fmt::format(
        "--duration: give a time from 1s to 30d, such as 90s, 30m or 8h, not {}", in_quotes(text)));
  }
  return *seconds;
}

}  // namespace

int soak_command(const SoakArguments& arguments, Console& console) {
  const Format format = parse_verdict_format(arguments.verdict);
  SoakRun request{.check = parse_check_run(arguments.verdict),
                  .duration_seconds = parse_duration(arguments.duration)};
  if (arguments.size) {
    request.bytes = for_flag("size", [&] { return parse_size(*arguments.size, mib); });
  }
  const std::optional<Report> reference = read_reference(arguments.verdict);
  request.check.options.like = reference ? &*reference : nullptr;

  SignalWatch signals;
  const Answer answer =
      answer_for({soak_node(request, signals, console)}, request.check.options, format);
  return print_and_end(answer.text, signals, console).value_or(answer.exit_code);
}

}  // namespace gpubench
