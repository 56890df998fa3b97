#include "cli/offload.hpp"

#include <fmt/format.h>

#include "analysis/findings/diagnose.hpp"
#include "base/json.hpp"
#include "base/size.hpp"
#include "output/formats/format.hpp"
#include "output/offload.hpp"
#include "report/json.hpp"
#include "report/read.hpp"
#include "shell/exit_code.hpp"
#include "spec/overrides.hpp"
#include "spec/selector.hpp"

namespace gpubench {
namespace {

constexpr std::array offload_formats{Format::table, Format::json, Format::markdown};
constexpr double most_repeats = 1e12;
constexpr double most_seconds = 1e9;

std::uint64_t size_flag(std::string_view flag, const std::string& text, std::uint64_t least) {
  return for_flag(flag, [&] { return parse_size(text, least); });
}

std::optional<double> seconds_flag(std::string_view flag, const std::optional<std::string>& text) {
  if (!text) {
    return std::nullopt;
  }
  const double seconds = parse_number(*text).value_or(0);
  if (seconds <= 0 || seconds > most_seconds) {
    throw InputError(fmt::format("--{}: give the seconds of one repeat, like 0.25, not {}", flag,
                                 in_quotes(*text)));
  }
  return seconds;
}

OffloadJob job_of(const OffloadArguments& arguments) {
  OffloadJob job{.upload_bytes = size_flag("upload", arguments.upload, 0),
                 .download_bytes = size_flag("download", arguments.download, 0),
                 .traffic_bytes = size_flag("traffic", arguments.traffic, 1)};
  if (arguments.repeat) {
    job.repeats = parse_count(*arguments.repeat).value_or(0);
    if (job.repeats < 1 || static_cast<double>(job.repeats) > most_repeats) {
      throw InputError(fmt::format("--repeat: give a whole number from 1 to {:g}, not {}",
                                   most_repeats, in_quotes(*arguments.repeat)));
    }
  }
  job.cpu_seconds = seconds_flag("cpu-seconds", arguments.cpu_seconds);
  job.gpu_seconds = seconds_flag("gpu-seconds", arguments.gpu_seconds);
  return job;
}

std::vector<const DeviceInfo*> chosen_devices(const Record& record,
                                              const std::vector<std::string>& flags) {
  std::vector<const DeviceInfo*> devices;
  const auto add_matching = [&](const std::string& text) {
    const Selector selector = Selector::parse(text);
    bool matches = false;
    for (const DeviceInfo& device : record.devices) {
      if (device.backend != "host" && selector.matches(device)) {
        matches = true;
        add_once(devices, &device);
      }
    }
    if (!matches) {
      throw InputError(
          fmt::format("the report has no device{} to offload to from the CPU; measure one with: "
                      "gpubench run offload",
                      flags.empty() ? "" : " " + in_quotes(text)));
    }
  };
  for (const std::string& flag : flags.empty() ? std::vector<std::string>{"all"} : flags) {
    std::ranges::for_each(split(flag, ','), add_matching);
  }
  return devices;
}

}  // namespace

int offload_command(const OffloadArguments& arguments, Console& console) {
  const auto format = parse_format(arguments.format, offload_formats);
  const OffloadJob job = job_of(arguments);
  Report report = read_report(arguments.report);
  add_missing_diagnoses(report);
  Offload offload =
      predict_offload(report.record, chosen_devices(report.record, arguments.devices), job);
  if (!report.complete) {
    offload.notes.emplace_back("the report is incomplete");
  }
  for (const Finding& finding : report.record.findings) {
    if (finding.code == Code::figure_edited) {
      offload.notes.push_back(finding.message);
    }
  }
  if (format == Format::json) {
    console.print(to_text_by_lines(offload_json(offload)));
  } else {
    console.print(render(offload_document(offload), format, console.stdout_has_colour()));
  }
  return exit_code::success;
}

}  // namespace gpubench
