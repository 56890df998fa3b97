#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/case.hpp"

namespace gpubench {

enum class Status : std::uint8_t { ok, unsupported, skipped, failed };
constexpr auto enum_names(Status /*tag*/) {
  return names("ok", "unsupported", "skipped", "failed");
}

// Seconds for one operation, a value for each timed batch.
using Samples = std::vector<double>;

// One case in one round. A failure is wrong data if `verified` is false; after any other the runner
// cannot be trusted, since errors of a GPU's runtime stick to the process.
struct Outcome {
  Status status = Status::ok;
  std::string reason;
  std::optional<bool> verified;
  Samples samples;

  [[nodiscard]] bool breaks_runner() const { return status == Status::failed && verified != false; }
};

struct Expectation {
  std::optional<double> min_gb_per_s;
  std::optional<double> max_seconds;
  std::optional<double> min_percent_of_limit;

  bool operator==(const Expectation&) const = default;
};

// One case on one device, over all rounds. It starts as what a report must say if the run ends now.
struct Result {
  std::string device;
  Case work;
  std::vector<Expectation> expectations;
  Status status = Status::skipped;
  std::string reason = "interrupted: the run ended before this case was measured";
  std::optional<bool> verified;
  std::vector<Samples> rounds;
};

struct Figures {
  double seconds = 0;
  double gb_per_s = 0;
  std::optional<double> noise_percent;
};

// Null unless the result is ok.
std::optional<Figures> figures_of(const Result& result);

enum class Severity : std::uint8_t { info, warning, error };
constexpr auto enum_names(Severity /*tag*/) {
  return names("info", "warning", "error");
}

struct Finding {
  std::string code;
  Severity severity{};
  std::optional<std::string> device;
  std::optional<std::string> case_name;
  std::string message;
};

}  // namespace gpubench
