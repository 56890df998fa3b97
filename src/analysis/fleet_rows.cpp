#include "analysis/fleet_rows.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <unordered_map>

#include "analysis/student.hpp"
#include "analysis/tolerance.hpp"
#include "core/statistics.hpp"

namespace gpubench {
namespace {

using Row = FleetMember::Row;

// The chance that a healthy fleet with normal noise has any row named.
constexpr double false_alarm_chance = 0.05;
// Student's t grows without bound for a handful of devices, where the tolerance guards instead.
constexpr double most_deviations = 6;
// Turns a median absolute deviation into a standard one.
constexpr double deviation_per_mad = 1.4826;

std::string model_of(const DeviceInfo& device) {
  return fmt::format("{} ({})", device.name, device.backend);
}

// The rows of one case on one model.
class Group {
 public:
  void add(const Row& row) {
    ++rows_;
    if (row.status == Status::ok) {
      logs_.push_back(std::log(row.seconds));
      errors_.push_back(row.standard_error);
    }
  }

  // The median and its absolute deviation hold until half the devices are bad.
  void settle(std::size_t all_rows) {
    if (!can_judge()) {
      return;
    }
    centre_ = low_median(logs_);
    std::vector<double> deviations;
    deviations.reserve(logs_.size());
    for (const double each : logs_) {
      deviations.push_back(std::abs(each - centre_));
    }
    // A few devices can agree by chance better than their own rounds do.
    const double spread = std::max(deviation_per_mad * low_median(deviations), median(errors_));
    const double tail = false_alarm_chance / static_cast<double>(all_rows);
    reach_ = spread * std::min(most_deviations, student_t(logs_.size() - 1, tail));
  }

  [[nodiscard]] bool can_judge() const { return logs_.size() >= fewest_alike; }
  [[nodiscard]] bool mostly_has_figures() const { return 2 * logs_.size() >= rows_; }
  [[nodiscard]] double usual_seconds() const { return std::exp(centre_); }

  [[nodiscard]] bool is_slow(const Row& row) const {
    const double bound = std::max(reach_, log_slowdown(row.tolerance_percent));
    return std::log(row.seconds) - centre_ > std::min(bound, std::log(near_half_speed));
  }

 private:
  std::size_t rows_ = 0;
  std::vector<double> logs_;
  std::vector<double> errors_;
  double centre_ = 0;
  double reach_ = 0;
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
      group.settle(places_.size());
    }
  }

  RowFindings judge() && {
    for (const Place& place : places_) {
      judge_row(*place.member, *place.row, place.narrow->can_judge() ? *place.narrow : *place.wide);
    }
    return std::move(findings_);
  }

 private:
  struct Place {
    const FleetMember* member;
    const Row* row;
    // A copy between devices is as fast as their places in the machine allow, so its like are the
    // same pair in other machines. Where those are too few, all pairs must do.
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

  void judge_row(const FleetMember& member, const Row& row, const Group& group) {
    if (row.status == Status::failed) {
      findings_.outliers.push_back(outlier_of(member, row, OutlierKind::failed));
    } else if (row.status != Status::ok) {
      // An unfinished run is named once, not for each case that it did not reach.
      if (group.mostly_has_figures() && member.report.complete) {
        findings_.outliers.push_back(outlier_of(member, row, OutlierKind::no_figure));
      }
    } else if (!group.can_judge()) {
      ++findings_.unjudged[model_of(*row.device)];
    } else {
      ++findings_.judged;
      if (group.is_slow(row)) {
        findings_.outliers.push_back(outlier_of(member, row, OutlierKind::slow));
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

// Devices that lack a row which most of their like have from the same spec.
void add_absent_rows(std::span<const FleetMember> members, std::vector<Outlier>& outliers) {
  struct Kind {
    std::size_t devices = 0;
    std::map<std::string, std::size_t> figures_by_case;
  };
  std::map<std::pair<std::string, std::string>, Kind> kinds;
  const auto kind_of = [&](const FleetMember& member, const DeviceInfo& device) -> Kind& {
    return kinds[{member.spec_name, model_of(device)}];
  };
  for (const FleetMember& member : members) {
    for (const DeviceInfo& device : member.report.record.devices) {
      ++kind_of(member, device).devices;
    }
    for (const Row& row : member.rows) {
      if (row.status == Status::ok && row.peer == nullptr) {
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
