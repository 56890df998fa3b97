#include "analysis/fleet/rows.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <unordered_map>

#include "analysis/tolerance.hpp"
#include "base/statistics.hpp"

namespace gpubench {
namespace {

using Row = FleetMember::Row;

// Normal noise goes this far in three of a million figures.
constexpr double slow_deviations = 4.5;
// What lies beyond both of these is no part of the healthy devices' spread.
constexpr double odd_deviations = 3;
constexpr double odd_tolerances = 1.5;

std::string model_of(const DeviceInfo& device) {
  return fmt::format("{} ({})", device.name, device.backend);
}

// The rows of one case on one model.
class Group {
 public:
  void add(const Row& row) {
    ++rows_;
    tolerance_ = log_slowdown(row.tolerance_percent);
    if (row.status == Status::ok) {
      logs_.push_back(std::log(row.seconds));
      errors_.push_back(row.standard_error);
    }
  }

  // With a handful of devices the robust deviation is unsteady, and the standard deviation is
  // inflated by bad ones. So the first is used to set the odd devices aside, and the second is
  // taken over the rest.
  void compute_limits() {
    if (!can_judge()) {
      return;
    }
    centre_ = low_median(logs_);
    const double odd =
        std::max(odd_deviations * robust_deviation(logs_, centre_), odd_tolerances * tolerance_);
    std::vector<double> rest = logs_;
    std::erase_if(rest, [&](double each) { return std::abs(each - centre_) > odd; });
    // A few devices can agree by chance better than their own rounds do.
    const double spread =
        std::max(rest.size() > 1 ? std::sqrt(variance(rest)) : 0, median(errors_));
    margin_ =
        std::min(std::max(slow_deviations * spread, tolerance_), std::log(near_half_speed_factor));
  }

  [[nodiscard]] bool can_judge() const { return logs_.size() >= fewest_alike; }
  // Whether a missing figure makes the device an outlier. If one device of the model had the memory
  // for a case, all must have it. A second device or a driver's feature is expected only if most
  // have it.
  [[nodiscard]] bool misses(const Row& row) const {
    const bool could_have_run = row.status == Status::skipped && !row.needs_a_second_device;
    return could_have_run ? !logs_.empty() : 2 * logs_.size() > rows_;
  }
  [[nodiscard]] double usual_seconds() const { return std::exp(centre_); }

  [[nodiscard]] bool is_slow(const Row& row) const {
    return std::log(row.seconds) - centre_ > margin_;
  }

 private:
  std::size_t rows_ = 0;
  std::vector<double> logs_;
  std::vector<double> errors_;
  double tolerance_ = 0;
  double centre_ = 0;
  double margin_ = 0;
};

Outlier outlier_of(const FleetMember& member, const Row& row, OutlierKind kind) {
  Outlier outlier = outlier_of(member, kind, row.status_text);
  outlier.device = row.device;
  outlier.case_name = row.case_name;
  if (row.peer != nullptr) {
    outlier.peers = {row.peer->id()};
  }
  return outlier;
}

class RowJudge {
 public:
  explicit RowJudge(std::span<const FleetMember> members) {
    for (const FleetMember& member : members) {
      for (const Row& row : member.rows) {
        add(member, row);
      }
    }
    for (auto& [key, group] : groups_) {
      group.compute_limits();
    }
  }

  RowFindings judge() && {
    for (const Place& place : places_) {
      judge_row(place);
    }
    return std::move(findings_);
  }

 private:
  struct Place {
    const FleetMember* member;
    const Row* row;
    // A copy's speed depends on where the two devices sit, so it is compared with the same pair in
    // other machines (`narrow`). If too few have that pair, it is compared with all pairs (`wide`).
    const Group* narrow;
    const Group* wide;
  };

  void add(const FleetMember& member, const Row& row) {
    const std::string key = model_of(*row.device) + '\n' + row.case_name;
    Group& wide = groups_[key];
    wide.add(row);
    Group* narrow = &wide;
    if (row.peer != nullptr) {
      narrow = &groups_[fmt::format("{}\n{} to {} of {}", key, row.device->index, row.peer->index,
                                    member.report.record.gpus_by_backend()[row.device->backend])];
      narrow->add(row);
    }
    places_.push_back({.member = &member, .row = &row, .narrow = narrow, .wide = &wide});
  }

  void judge_row(const Place& place) {
    const FleetMember& member = *place.member;
    const Row& row = *place.row;
    const Group& group = place.narrow->can_judge() ? *place.narrow : *place.wide;
    if (row.status == Status::failed) {
      findings_.outliers.push_back(outlier_of(member, row, OutlierKind::failed));
    } else if (row.status != Status::ok) {
      // An unfinished or starved run is named once, and by its host, not for each case that it
      // lacks.
      if (place.narrow->misses(row) && member.report.complete && !row.is_starved) {
        findings_.outliers.push_back(outlier_of(member, row, OutlierKind::no_figure));
      }
    } else if (!group.can_judge()) {
      ++findings_.unjudged[model_of(*row.device)];
    } else {
      const bool is_against_all_pairs = &group != place.narrow;
      ++findings_.judged;
      findings_.judged_devices.insert(row.device);
      findings_.compared_all_pairs |= is_against_all_pairs;
      if (group.is_slow(row)) {
        findings_.outliers.push_back(outlier_of(member, row, OutlierKind::slow));
        findings_.outliers.back().is_against_all_pairs = is_against_all_pairs;
        findings_.outliers.back().lag = {.traffic_bytes = row.traffic_bytes,
                                         .seconds = row.seconds,
                                         .usual_seconds = group.usual_seconds()};
      }
    }
  }

  std::unordered_map<std::string, Group> groups_;
  std::vector<Place> places_;
  RowFindings findings_;
};

// Names the devices that lack a case which most others of their model have from the same spec.
void add_absent_rows(std::span<const FleetMember> members, std::vector<Outlier>& outliers) {
  struct Kind {
    std::size_t devices = 0;
    std::map<std::string, std::size_t> figures_by_case;
  };
  std::map<std::pair<std::size_t, std::string>, Kind> kinds;
  const auto kind_of = [&](const FleetMember& member, const DeviceInfo& device) -> Kind& {
    return kinds[{member.spec_hash, model_of(device)}];
  };
  for (const FleetMember& member : members) {
    for (const DeviceInfo& device : member.report.record.devices) {
      ++kind_of(member, device).devices;
    }
    std::set<std::pair<const DeviceInfo*, std::string_view>> counted_once;
    for (const Row& row : member.rows) {
      if (row.status == Status::ok && counted_once.emplace(row.device, row.case_name).second) {
        ++kind_of(member, *row.device).figures_by_case[row.case_name];
      }
    }
  }
  for (auto& [key, kind] : kinds) {
    std::erase_if(kind.figures_by_case,
                  [all = kind.devices](const auto& each) { return 2 * each.second <= all; });
  }
  for (const FleetMember& member : members) {
    std::set<std::pair<const DeviceInfo*, std::string_view>> present;
    for (const Row& row : member.rows) {
      present.emplace(row.device, row.case_name);
    }
    for (const DeviceInfo& device : member.report.record.devices) {
      for (const auto& [name, figures] : kind_of(member, device).figures_by_case) {
        if (member.report.complete && !present.contains({&device, name})) {
          outliers.push_back(outlier_of(
              member, {.device = &device, .case_name = name, .status_text = "the report lacks it"},
              OutlierKind::no_figure));
        }
      }
    }
  }
}

}  // namespace

RowFindings judge_rows(std::span<const FleetMember> members) {
  RowFindings findings = RowJudge(members).judge();
  add_absent_rows(members, findings.outliers);
  return findings;
}

}  // namespace gpubench
