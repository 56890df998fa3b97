#pragma once

#include <optional>
#include <string>
#include <vector>

#include "output/formats/format.hpp"
#include "pipeline/check_run.hpp"

// What `check` and `soak` share: their flags, and how they answer.
namespace gpubench {

struct VerdictArguments {
  std::optional<std::string> gpus;
  std::optional<std::string> like;
  bool strict = false;
  std::vector<std::string> ignored;
  std::string if_busy = "fail";
  std::vector<std::string> devices;
  std::vector<std::string> labels;
  std::string output = "none";
  std::string format = "text";
  bool verbose = false;
};

// Each throws InputError.
Format parse_verdict_format(const VerdictArguments& arguments);
// Without the reference, whose file may be slow to read.
CheckRun parse_check_run(const VerdictArguments& arguments);
std::optional<Report> read_reference(const VerdictArguments& arguments);

// There must be a report.
Answer answer_for(std::vector<Report> reports, const CheckOptions& options, Format format);

}  // namespace gpubench
