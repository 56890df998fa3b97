#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/case.hpp"
#include "model/facts.hpp"

namespace gpubench {

enum class Status : std::uint8_t { ok, unsupported, skipped, failed };
constexpr auto enum_names(Status /*tag*/) {
  return names("ok", "unsupported", "skipped", "failed");
}

inline constexpr unsigned most_rounds = 1000;
// A wait costs about 10 us, which is 0.2% of this.
inline constexpr double default_batch_seconds = 0.005;

// Seconds for one operation, a value for each timed batch.
using Samples = std::vector<double>;

// What only some cases tell.
struct Extras {
  std::optional<double> forward_gb_per_s;
  std::optional<double> reverse_gb_per_s;
  std::optional<double> together_gb_per_s;
  std::optional<bool> direct_peer_access;
  std::optional<bool> huge_pages_granted;
  std::set<unsigned> host_numa_nodes;

  bool operator==(const Extras&) const = default;
};

// One case in one round. A failure is wrong data if `verified` is false; after any other the runner
// cannot be trusted, since errors of a GPU's runtime stick to the process.
struct Outcome {
  Status status = Status::ok;
  std::string reason;
  std::optional<bool> verified;
  Samples samples;
  Extras extras;
  // Why threads or memory are not where the case wants them, or too few.
  std::optional<std::string> placement_note;
  // What was read of the device while the case ran.
  Facts under_load;

  [[nodiscard]] bool breaks_runner() const { return status == Status::failed && verified != false; }
};

struct Expectation {
  std::optional<double> min_gb_per_s;
  std::optional<double> max_seconds;
  std::optional<double> min_percent_of_limit;

  bool operator==(const Expectation&) const = default;
};

// "cuda:0 to cuda:1"; without a peer, just the text.
std::string with_peer(const std::string& text, const std::optional<std::string>& peer);

// One case on one device, over all rounds. It starts as what a report must say if the run ends now.
struct Result {
  std::string device;
  std::optional<std::string> peer;
  // All that run this case at once, this one included.
  std::set<std::string> together_devices;
  Case work;
  std::vector<Expectation> expectations;
  Status status = Status::skipped;
  std::string reason = "interrupted: the run ended before this case was measured";
  std::optional<bool> verified;
  std::vector<Samples> rounds;
  std::vector<Extras> extras_of_rounds;
  // The other tool whose output it was imported from.
  std::optional<std::string> tool;
  // The plan has given it its status, and no runner will be asked.
  bool is_settled = false;

  // What a report that was read says, where that cannot be worked out again.
  struct Saved {
    // A later version may name an axis that this one does not know.
    std::string case_name;
    // For a figure without rounds, such as another tool's.
    std::optional<double> seconds;
    // For a report that does not give the limit itself.
    std::optional<double> percent_of_limit;
  } saved;

  // The case is for several devices, and only one was chosen.
  [[nodiscard]] bool lacks_second_device() const {
    return together_devices.size() == 1 || (has_peer(work) && !peer);
  }
  [[nodiscard]] std::string name() const;
  // "skipped: no room"
  [[nodiscard]] std::string status_text() const;
  // "cuda:0 d2d/api/1MiB", "cuda:0 to cuda:1 p2p/api/1MiB"
  [[nodiscard]] std::string title() const;
};

struct Figures {
  double seconds = 0;
  std::optional<double> gb_per_s;
  std::optional<double> noise_percent;
  // Rates are the rounds' median. A yes holds for every round, and the nodes are those of any.
  Extras extras;
};

// Of a result that is ok. A figure without rounds counts as one.
std::vector<double> round_medians(const Result& result);

// Null for a latency, where nothing moves.
std::optional<double> gb_per_s(std::uint64_t traffic_bytes, double seconds);

// Null unless the result is ok.
std::optional<Figures> figures_of(const Result& result);

enum class Severity : std::uint8_t { info, warning, error };
constexpr auto enum_names(Severity /*tag*/) {
  return names("info", "warning", "error");
}

// The one error that says that the machine fell short, and not that it failed.
inline constexpr std::string_view expect_unmet_code = "expect_unmet";

struct Finding {
  std::string code;
  Severity severity{};
  std::optional<std::string> device;
  std::optional<std::string> case_name;
  std::string message;
  // The parts of the message, for a finding about the figures or the card's state.
  std::optional<std::string> evidence;
  std::optional<std::string> remedy;
};

}  // namespace gpubench
