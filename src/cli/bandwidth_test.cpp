#include "cli/bandwidth_test.hpp"

#include <fmt/format.h>

#include "compat/bandwidth_test/text.hpp"
#include "pipeline/measurement.hpp"
#include "shell/exit_code.hpp"
#include "shell/program.hpp"

namespace gpubench {
namespace {

constexpr int exit_code_of_failure = 1;
constexpr double seconds_between_prints = 0.05;

// NVIDIA's output has no way to show a skipped or unsupported case, so those fail the test.
bool tell_cases_without_figures(const Record& record, Console& console) {
  const auto lacking = std::ranges::find_if(record.results, [](const Result& result) {
    return result.status == Status::unsupported || result.status == Status::skipped;
  });
  if (lacking != record.results.end()) {
    console.tell(Severity::error,
                 fmt::format("{} is {}", lacking->title(), lacking->status_text()));
  }
  return lacking != record.results.end();
}

// Notes are kept off stderr, but these say why an API has no device.
void tell_why_there_is_no_device(const Record& record, Console& console) {
  for (const Finding& finding : record.findings) {
    if (record.devices.empty() && finding.severity == Severity::info) {
      console.tell(Severity::error, finding.message);
    }
  }
}

bool passes(const BandwidthTestRequest& request, Console& console) {
  const Spec spec = spec_of(request);
  SignalWatch signals;
  Run run = begin_run(spec, {});
  const Record& record = run.log.record();
  RunMonitor monitor(run, open_output(request.output, run.head), console);

  std::size_t printed = 0;
  const auto print_news = [&] {
    const std::string text = bandwidth_test_text(request, record);
    console.print(text.substr(std::min(printed, text.size())));
    printed = text.size();
  };
  monitor.also_after_results([&, since_print = Stopwatch{}]() mutable {
    if (since_print.seconds() >= seconds_between_prints) {
      print_news();
      since_print = {};
    }
  });
  measure_spec(spec, runner_options_for(spec, signals, false, console), monitor, run);
  print_news();

  const bool was_saved = monitor.finish();
  signals.throw_if_received();
  tell_warnings(record, console);
  tell_why_there_is_no_device(record, console);
  return !tell_cases_without_figures(record, console) && was_saved &&
         exit_code_of(record) == exit_code::success;
}

}  // namespace

int bandwidth_test_command(std::span<const std::string> arguments, Console& console) {
  if (asks_for_help(arguments)) {
    console.print(bandwidth_test_help());
    return exit_code::success;
  }
  // Scripts read stdout and stderr as one.
  console.be_quiet();
  console.print(bandwidth_test_opening);
  const int code = run_reporting_errors(console, [&] {
    const BandwidthTestRequest request = parse_bandwidth_test_flags(arguments);
    for (const std::string& warning : request.warnings) {
      console.tell(Severity::warning, warning);
    }
    return passes(request, console) ? exit_code::success : exit_code_of_failure;
  });
  console.print(bandwidth_test_closing(code == exit_code::success));
  return code == exit_code::bad_input || code == exit_code::machine_failed ? exit_code_of_failure
                                                                           : code;
}

}  // namespace gpubench
