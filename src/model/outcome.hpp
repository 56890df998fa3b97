#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "model/facts.hpp"
#include "model/network.hpp"

namespace gpubench {

enum class Status : std::uint8_t { ok, unsupported, skipped, failed };
constexpr auto enum_names(Status /*tag*/) {
  return names("ok", "unsupported", "skipped", "failed");
}

inline constexpr unsigned most_rounds = 1000;
// Each batch ends with a wait for the device. That costs about 10 us, which is 0.2% of this.
inline constexpr double default_batch_seconds = 0.005;

// Seconds for one operation, a value for each timed batch.
using Samples = std::vector<double>;

// Figures and facts that only some cases have.
struct Extras {
  std::optional<double> forward_gb_per_s;
  std::optional<double> reverse_gb_per_s;
  std::optional<double> together_gb_per_s;
  std::optional<double> bus_gb_per_s;
  std::optional<bool> direct_peer_access;
  std::optional<bool> huge_pages_granted;
  std::set<unsigned> host_numa_nodes;
  // NCCL's name for what carried a collective between hosts, such as "IB" or "Socket".
  std::optional<std::string> transport;
  // The CPU's threads that did the work, of the `host` back end and of a staged copy.
  std::optional<unsigned> threads;

  bool operator==(const Extras&) const = default;
};

// Over several rounds: a rate is their median, a yes must hold for all, and the nodes are those of
// any. What one round lacks is null, but for the directions, which a round can lose by starvation.
Extras combine_rounds(std::span<const Extras> rounds);

// How the reason begins of a collective that was skipped because of another host.
inline constexpr std::string_view another_host = "another host";

// What came of one flow in one round.
struct Outcome {
  Status status = Status::ok;
  std::string reason;
  // False for wrong data; null if there was no data, or the case did not get that far.
  std::optional<bool> verified;
  // Skipped because the host gave the runner too little CPU time, which says nothing of the device.
  bool is_starved = false;
  Samples samples;
  Extras extras;
  // Why threads or memory are not where the case wants them, or too few.
  std::optional<std::string> placement_note;
  // The state of the flow's device during the warm-up, whatever the status. An idle card slows its
  // clocks and its link, so only a reading under load shows what it can do.
  Facts under_load;
  // Null unless the case loaded NCCL.
  std::optional<NcclSetup> nccl;
  // Of the flow's device, where the runner has just paid these costs.
  std::optional<double> start_seconds;
  std::optional<double> pin_gb_per_s;

  // Withdraws the figures, and keeps the facts.
  void end_as(Status other, std::string why) {
    *this = {.status = other, .reason = std::move(why), .under_load = under_load, .nccl = nccl};
  }

  // An error of a GPU's runtime sticks to the process. After wrong data it can go on.
  [[nodiscard]] bool breaks_runner() const { return status == Status::failed && verified != false; }
};

// How far a runner has got with one device of a job. It says so as it goes, so that after a crash
// or a hang it is known which card it was opening, and what it had read.
struct Progress {
  enum class Stage : std::uint8_t { opening, measuring };

  // A place in the job's list of devices.
  std::size_t device = 0;
  Stage stage{};
  Facts under_load;
};
constexpr auto enum_names(Progress::Stage /*tag*/) {
  return names("opening", "measuring");
}

}  // namespace gpubench
