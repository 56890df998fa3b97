#include "analysis/fleet/fleet.hpp"

#include <fmt/format.h>

#include <iterator>
#include <set>
#include <tuple>

#include "analysis/fleet/blame.hpp"
#include "analysis/fleet/rows.hpp"

namespace gpubench {
namespace {

std::vector<Outlier> troubled_runs(std::span<const FleetMember> members) {
  std::vector<Outlier> outliers;
  for (const FleetMember& member : members) {
    const Record& record = member.report.record;
    if (!member.report.complete) {
      outliers.push_back(outlier_of(member, OutlierKind::incomplete, "the report is incomplete"));
    }
    for (const Finding& finding : record.findings) {
      if (finding.severity == Severity::error) {
        outliers.push_back(outlier_of(member, OutlierKind::error, finding.message));
        if (finding.device && contains(record.devices, *finding.device, &DeviceInfo::id)) {
          outliers.back().device = &record.device(*finding.device);
        }
      }
    }
  }
  return outliers;
}

std::vector<WarningTally> tally_warnings(std::span<const FleetMember> members) {
  std::vector<WarningTally> tallies;
  for (const FleetMember& member : members) {
    for (const Finding& finding : member.report.record.findings) {
      if (finding.severity != Severity::warning) {
        continue;
      }
      const auto known = std::ranges::find(tallies, finding.code.name(), &WarningTally::code);
      WarningTally& tally = known != tallies.end()
                                ? *known
                                : tallies.emplace_back(WarningTally{.code = finding.code.name(),
                                                                    .message = finding.message});
      if (tally.hosts.empty() || tally.hosts.back() != member.report.host.name) {
        tally.hosts.push_back(member.report.host.name);
      }
    }
  }
  std::ranges::stable_sort(tallies, std::greater{},
                           [](const WarningTally& tally) { return tally.hosts.size(); });
  return tallies;
}

bool comes_first(const Outlier& one, const Outlier& other) {
  const auto rank = [](const Outlier& each) {
    return std::tuple{each.host, each.member, each.kind,
                      each.lag ? each.lag->change_percent() : 0.0};
  };
  return rank(one) < rank(other);
}

}  // namespace

Fleet judge_fleet(std::vector<FleetMember> members, std::vector<UnreadableReport> unreadable,
                  const ExpectedHosts& expected) {
  const std::size_t outdated = keep_newest(members);
  Fleet fleet{.members = std::move(members), .unreadable = std::move(unreadable)};
  RowFindings rows = judge_rows(fleet.members);
  fleet.outliers = blame_common_gpus(std::move(rows.outliers));
  for (auto more : {hosts_without_report(fleet.members, expected),
                    hosts_with_fewer_gpus(fleet.members), troubled_runs(fleet.members)}) {
    std::ranges::move(more, std::back_inserter(fleet.outliers));
  }
  std::ranges::stable_sort(fleet.outliers, comes_first);
  fleet.warnings = tally_warnings(fleet.members);
  fleet.figures_judged = rows.judged;

  fleet.judged_devices = std::move(rows.judged_devices);
  std::set<std::string_view> hosts;
  for (const FleetMember& member : fleet.members) {
    hosts.insert(member.report.host.name);
  }
  fleet.hosts = hosts.size();
  fleet.notes = caveats_about(fleet.members);
  for (const auto& [model, figures] : rows.unjudged) {
    fleet.notes.push_back(
        fmt::format("too few devices to judge {} of {}: it takes {} with the same case",
                    counted(figures, "figure"), model, fewest_alike));
  }
  if (outdated > 0) {
    fleet.notes.push_back(fmt::format("left out {} of hosts that have a newer one",
                                      counted(outdated, "older report")));
  }
  if (rows.compared_all_pairs) {
    fleet.notes.emplace_back(
        "too few hosts have the same pairs of devices, so copies between devices were held against "
        "all pairs, which shows only a GPU or a pair that stands out");
  }
  return fleet;
}

}  // namespace gpubench
