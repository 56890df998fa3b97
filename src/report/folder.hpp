#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "report/report.hpp"

namespace gpubench {

// The files that the arguments name, each once. A folder stands for its .json files, by name and
// without those of its subfolders. Throws InputError if a folder cannot be listed.
std::vector<std::filesystem::path> report_files(std::span<const std::string> arguments);

// Throws InputError if the arguments have given no file.
void require_reports(std::span<const std::filesystem::path> files,
                     std::span<const std::string> arguments);

struct UnreadableReport {
  std::string file;
  // Names the file too.
  std::string message;
};

// Hands over the reports one at a time and in order, and returns those that could not be read.
std::vector<UnreadableReport> read_each(std::span<const std::filesystem::path> files,
                                        const std::function<void(Report)>& take);

}  // namespace gpubench
