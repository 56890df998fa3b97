#pragma once

#include <optional>
#include <string>

#include "base/stopwatch.hpp"
#include "dispatch/rounds.hpp"
#include "pipeline/report_saver.hpp"
#include "pipeline/run.hpp"
#include "shell/console.hpp"

namespace gpubench {

// Follows a run: shows its progress, tells its findings and failures as they come, and keeps the
// saved report fresh.
class RunMonitor {
 public:
  // Of a run that another process has begun, it does not tell the findings again.
  RunMonitor(Run& run, std::optional<ReportFile> file, Console& console)
      : run_(&run),
        saver_(std::move(file), console),
        console_(&console),
        earlier_seconds_(run.head.elapsed_seconds.value_or(0)),
        findings_told_(run.log.record().findings.size()) {}

  // Called after each result, and the telling of its failure.
  void also_after_results(std::function<void()> action) { after_results_ = std::move(action); }

  void on_step(const Step& step);
  void on_result(const Result& result);
  void on_tick();

  // Saves for the last time, and returns false if that failed. `fallback_note` ends the error.
  bool finish(std::string_view fallback_note = "the results are on stdout");
  [[nodiscard]] std::optional<std::filesystem::path> saved_path() const {
    return saver_.saved_path();
  }

 private:
  void tell_new_findings();
  void save();
  void note_time();

  Run* run_;
  ReportSaver saver_;
  Console* console_;
  // Of a report that another process has begun.
  double earlier_seconds_;
  std::function<void()> after_results_ = [] {};

  Stopwatch since_start_;
  std::size_t findings_told_;

  std::string progress_ = "looking for devices";
  std::optional<Stopwatch> since_first_step_;
  double expected_end_ = 0;

  bool has_unsaved_results_ = false;
};

}  // namespace gpubench
