#include "pipeline/report_saver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/size.hpp"
#include "base/text_file.hpp"
#include "report/json.hpp"

namespace gpubench {
namespace {

// A long run saves less often, to spare the disk, but never risks more than the longest pause.
constexpr double shortest_pause_seconds = 2;
constexpr double longest_pause_seconds = 20;
constexpr double pause_share_of_run = 0.01;
// A huge report is saved less often still, so that saving stays a small part of the run.
constexpr double run_time_per_save_time = 20;

}  // namespace

bool ReportSaver::save_and_warn(const Report& report) {
  const bool failed_before = error_.has_value();
  save(report);
  if (error_ && !failed_before) {
    console_->tell(Severity::warning, *error_ + "; the run goes on, and will try again");
  }
  return !error_;
}

bool ReportSaver::finish(const Report& report, std::string_view fallback_note) {
  save(report);
  if (error_) {
    console_->tell(Severity::error, fmt::format("{}; {}", *error_, fallback_note));
  } else if (file_) {
    console_->tell(Severity::info, "the report is in " + file_->path().string());
  }
  if (const auto kept = file_ ? file_->kept_report() : std::nullopt) {
    console_->tell(
        Severity::warning,
        fmt::format("the earlier report is kept as {} until a run completes with figures",
                    kept->string()));
  }
  return !error_;
}

std::optional<std::filesystem::path> ReportSaver::saved_path() const {
  return file_ && !error_ ? std::optional{file_->path()} : std::nullopt;
}

void ReportSaver::save(const Report& report) {
  const Stopwatch saving;
  try {
    if (file_) {
      const std::string text = to_json_text(report);
      if (text.size() > spec_or_report_limit.bytes && !std::exchange(has_told_size_, true)) {
        console_->tell(Severity::warning,
                       fmt::format("the report is past the {} that gpubench reads; for one that it "
                                   "can show and compare, split the run",
                                   exact_size(spec_or_report_limit.bytes)));
      }
      file_->save(report, text);
    }
    error_.reset();
  } catch (const std::system_error& error) {
    error_ = fmt::format("cannot save {}: {}", file_.value().path().string(), error.what());
  }
  const double now = since_start_.seconds();
  next_save_ = now + std::max(std::clamp(pause_share_of_run * now, shortest_pause_seconds,
                                         longest_pause_seconds),
                              run_time_per_save_time * saving.seconds());
}

}  // namespace gpubench
