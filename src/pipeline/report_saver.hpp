#pragma once

#include <optional>
#include <string>

#include "base/stopwatch.hpp"
#include "report/report_file.hpp"
#include "shell/console.hpp"

namespace gpubench {

// Saves the report of a run again and again, and goes on if the disk fails meanwhile.
class ReportSaver {
 public:
  // Without a file it saves nothing.
  ReportSaver(std::optional<ReportFile> file, Console& console)
      : file_(std::move(file)), console_(&console) {}

  [[nodiscard]] bool has_file() const { return file_.has_value(); }
  // Whether the file still tells of an earlier run.
  [[nodiscard]] bool is_stale() const { return file_ && file_->is_stale(); }
  // Whether enough time has passed since the last save.
  [[nodiscard]] bool is_due() const { return since_start_.seconds() >= next_save_; }
  void make_due() { next_save_ = 0; }

  // Warns of the first failure in a row, and returns whether it was saved.
  bool save_and_warn(const Report& report);
  // For the last time. `fallback_note` ends the error.
  bool finish(const Report& report, std::string_view fallback_note);
  [[nodiscard]] std::optional<std::filesystem::path> saved_path() const;

 private:
  void save(const Report& report);

  std::optional<ReportFile> file_;
  Console* console_;
  Stopwatch since_start_;
  double next_save_ = 0;
  bool has_told_size_ = false;
  std::optional<std::string> error_;
};

}  // namespace gpubench
