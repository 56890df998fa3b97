#include "cli/check.hpp"

#include <fmt/format.h>

#include "analysis/findings/diagnose.hpp"
#include "compat/import/import.hpp"
#include "output/monitoring.hpp"
#include "pipeline/check_run.hpp"
#include "pipeline/run_request.hpp"
#include "report/anonymous.hpp"
#include "report/read.hpp"
#include "shell/gate.hpp"

namespace gpubench {
namespace {

// A saved report, or another tool's log.
std::vector<Report> read_reports(const std::string& file) {
  std::string text = read_text_file(file);
  std::vector<Report> reports;
  // What is neither, but begins like JSON, is taken for a damaged report.
  const bool may_be_a_report = trim(text).empty() || trim(text).starts_with('{');
  try {
    if (text.size() <= log_limit.bytes && !mentions(text, fmt::format("\"{}\"", report_format))) {
      reports = import_reports(text, input_name(file), {.is_for_a_verdict = true});
    }
  } catch (const UnknownLog& error) {
    if (!may_be_a_report) {
      throw InputError(fmt::format("{}, or a report that gpubench saved", error.what()));
    }
  }
  if (reports.empty()) {
    reports.push_back(parse_report(std::move(text), input_name(file)));
  }
  for (Report& report : reports) {
    note_source(report, file);
  }
  return reports;
}

Answer nagios_refusal(const std::string& message) {
  return {.text = to_nagios_refusal(message), .exit_code = nagios::unknown};
}

CheckRun parse_request(const CheckArguments& arguments) {
  CheckRun request = parse_check_run(arguments.verdict);
  request.deadline.seconds =
      for_flag("deadline", [&] { return parse_timeout(arguments.deadline); });
  if (arguments.report && (!request.devices.empty() || !request.labels.empty() || request.output)) {
    throw InputError(
        "--device, --label and --output are for measuring; leave them out, or the REPORT");
  }
  if (arguments.anonymous && request.output) {
    throw InputError(
        "--anonymous does not change the report that --output saves; leave it out, and then use "
        "gpubench show REPORT --anonymous --format json");
  }
  return request;
}

Answer answer_as_asked(const CheckArguments& arguments, std::vector<Report> reports,
                       CheckOptions options, Format format) {
  std::optional<Report> reference;
  if (arguments.anonymous) {
    Anonymizer anonymizer;
    for (Report& report : reports) {
      anonymizer.apply(report);
    }
    if (options.like != nullptr) {
      anonymizer.apply(reference.emplace(*options.like));
      options.like = &*reference;
    }
  }
  return answer_for(std::move(reports), options, format);
}

// All that may hang: it reads files, and asks drivers.
Answer examine_node(const CheckArguments& arguments, CheckRun request, Format format,
                    const OfferAnswer& offer) {
  Console console;
  try {
    const auto reference = read_reference(arguments.verdict);
    request.options.like = reference ? &*reference : nullptr;
    const auto measure = [&] {
      SignalWatch signals;
      return measure_for_check(request, signals, console, [&](const Report& so_far) {
        offer(answer_as_asked(arguments, {so_far}, request.options, format));
      });
    };
    std::vector<Report> reports =
        arguments.report ? read_reports(*arguments.report) : std::vector{measure()};
    std::ranges::for_each(reports, add_missing_diagnoses);
    return answer_as_asked(arguments, std::move(reports), request.options, format);
  } catch (const InputError& error) {
    if (format == Format::nagios) {
      // The message may name a file, and reports are named after their hosts.
      return nagios_refusal(arguments.anonymous ? "bad input; without --anonymous it is named"
                                                : error.what());
    }
    console.tell(Severity::error, error.what());
    return {.exit_code = exit_code::bad_input};
  } catch (const std::exception& error) {
    return answer_as_asked(arguments, {unjudged_report(error.what())}, {}, format);
  }
}

}  // namespace

int check_command(const CheckArguments& arguments, Console& /*console*/) {
  const Format format = parse_verdict_format(arguments.verdict);
  const CheckRun request = parse_request(arguments);
  const Report without_any = unjudged_report(fmt::format(
      "the check was stopped, or could not read its files within the deadline of {:g} s",
      request.deadline.seconds));
  return answer_by(
      request.deadline, answer_as_asked(arguments, {without_any}, {}, format),
      [&](const OfferAnswer& offer) { return examine_node(arguments, request, format, offer); });
}

int refuse_for_nagios(const std::string& message, Console& console) {
  const Answer answer = nagios_refusal(message);
  console.print(answer.text);
  return answer.exit_code;
}

}  // namespace gpubench
