#pragma once

#include <set>

#include "analysis/fleet/expected_hosts.hpp"
#include "report/folder.hpp"

namespace gpubench {

// One code among the reports' findings.
struct WarningTally {
  std::string code;
  std::vector<std::string> hosts;
  // The first host's.
  std::string message;
};

struct Fleet {
  std::vector<FleetMember> members;
  std::vector<UnreadableReport> unreadable;
  // By host, with the gravest first.
  std::vector<Outlier> outliers;
  // The commonest first.
  std::vector<WarningTally> warnings;
  std::size_t hosts = 0;
  std::size_t figures_judged = 0;
  std::set<const DeviceInfo*> judged_devices;
  std::vector<std::string> notes;
};

// docs/ci.md gives the rule and its reasons.
Fleet judge_fleet(std::vector<FleetMember> members, std::vector<UnreadableReport> unreadable,
                  const ExpectedHosts& expected);

}  // namespace gpubench
