#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "report/report.hpp"

namespace gpubench {

inline constexpr std::string_view default_output = "results";

// Where a run saves its report, again and again. A report that is there already is kept as
// FILE.json.previous until a run completes with figures.
class ReportFile {
 public:
  // `output` is a .json file, or a folder to put a file named after the report in. Makes the folder
  // and tries writing there; throws InputError if that shows a bad path, or if a save would replace
  // something other than a report. A full or failing disk, or a default folder that cannot be
  // written, is left for save() to report.
  ReportFile(const std::filesystem::path& output, const Report& report);

  // For a file in which another process has begun the same report.
  static ReportFile continuing(std::filesystem::path file);

  // Otherwise it names a folder.
  static bool names_a_file(const std::filesystem::path& output);

  // `text` is that of `report`. Throws std::system_error, and then leaves what was saved before.
  void save(const Report& report, std::string_view text);

  // A generated name is final after the first save.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // Whether the file still tells of an earlier run.
  [[nodiscard]] bool is_stale() const { return is_stale_; }
  // Where an earlier report is being kept.
  [[nodiscard]] std::optional<std::filesystem::path> kept_report() const;

 private:
  ReportFile() = default;

  [[nodiscard]] std::filesystem::path previous_path() const;
  void make_folder() const;
  void examine_earlier_reports();

  std::filesystem::path path_;
  bool may_replace_ = true;
  bool is_stale_ = false;
  // The earlier report, until it has been written to previous_path().
  std::optional<std::string> to_keep_;
  bool has_previous_ = false;
};

}  // namespace gpubench
