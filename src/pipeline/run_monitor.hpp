#pragma once

#include <optional>
#include <string>

#include "base/stopwatch.hpp"
#include "dispatch/rounds.hpp"
#include "report/report_file.hpp"
#include "shell/console.hpp"

namespace gpubench {

// Follows a run: shows its progress, tells its findings and failures as they come, and keeps the
// saved report fresh.
class RunMonitor {
 public:
  RunMonitor(Report& report, std::optional<ReportFile> file, unsigned rounds, Console& console)
      : report_(&report),
        file_(std::move(file)),
        rounds_(rounds),
        console_(&console),
        earlier_seconds_(report.elapsed_seconds.value_or(0)) {}

  // The earlier ones have been told by another.
  void tell_findings_from(std::size_t index) { findings_told_ = index; }
  // Called after each result, and the telling of its failure.
  void also_after_results(std::function<void()> action) { after_results_ = std::move(action); }

  void on_step(const Step& step);
  void on_result(const Result& result);
  void on_tick();

  // Saves for the last time, and returns false if that failed. `fallback_note` ends the error.
  bool finish(std::string_view fallback_note = "the results are on stdout");
  [[nodiscard]] std::optional<std::filesystem::path> saved_path() const;

 private:
  void tell_new_findings();
  void save_and_warn();
  void save();

  Report* report_;
  std::optional<ReportFile> file_;
  unsigned rounds_;
  Console* console_;
  // Of a report that another process has begun.
  double earlier_seconds_;
  std::function<void()> after_results_ = [] {};

  Stopwatch since_start_;
  std::size_t findings_told_ = 0;

  std::string progress_ = "looking for devices";
  std::optional<Stopwatch> since_first_step_;
  double expected_end_ = 0;

  bool has_unsaved_results_ = false;
  bool has_told_size_ = false;
  double next_save_ = 0;
  std::optional<std::string> save_error_;
};

}  // namespace gpubench
