#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/report.hpp"

namespace gpubench {

// A report without its samples, so that thousands fit in memory.
struct FleetMember {
  struct Row {
    const DeviceInfo* device = nullptr;
    const DeviceInfo* peer = nullptr;
    std::string case_name;
    Status status{};
    bool is_starved = false;
    // For a row that is not ok.
    std::string status_text;
    std::uint64_t traffic_bytes = 0;
    double seconds = 0;
    // How far that figure may be off by its rounds' noise, as a fraction.
    double standard_error = 0;
    double tolerance_percent = 0;
    bool needs_a_second_device = false;
  };

  explicit FleetMember(Report full);
  // The rows point at the devices, which stay where they are in a move.
  FleetMember(FleetMember&&) = default;
  FleetMember& operator=(FleetMember&&) = default;
  ~FleetMember() = default;

  // The same for runs of the same spec with the same flags.
  std::size_t spec_hash = 0;
  std::vector<Row> rows;
  // With neither results nor spec.
  Report report;
};

// Leaves each machine's newest report of the same work, by host name. Returns how many others went.
std::size_t keep_newest(std::vector<FleetMember>& members);

enum class OutlierKind : std::uint8_t {
  no_report,
  fewer_gpus,
  incomplete,
  error,
  failed,
  no_figure,
  slow
};
constexpr auto enum_names(OutlierKind /*tag*/) {
  return names("no_report", "fewer_gpus", "incomplete", "error", "failed", "no_figure", "slow");
}

struct Outlier {
  struct Lag {
    std::uint64_t traffic_bytes = 0;
    double seconds = 0;
    double usual_seconds = 0;

    [[nodiscard]] double change_percent() const { return 100 * ((usual_seconds / seconds) - 1); }
  };

  OutlierKind kind{};
  // Null if there is no report.
  const FleetMember* member = nullptr;
  // Null if only the number of hosts is known.
  std::optional<std::string> host;
  // Null if it concerns the whole host.
  const DeviceInfo* device = nullptr;
  // The other end of each copy between devices that this stands for.
  std::vector<std::string> peers;
  std::optional<std::string> case_name;
  // Of the worst such copy.
  std::optional<Lag> lag;
  std::string reason;
  // A slow copy between devices, where too few hosts have the same pair.
  bool is_against_all_pairs = false;
};

inline Outlier outlier_of(const FleetMember& member, OutlierKind kind, std::string reason) {
  return {.kind = kind,
          .member = &member,
          .host = member.report.host.name,
          .reason = std::move(reason)};
}

}  // namespace gpubench
