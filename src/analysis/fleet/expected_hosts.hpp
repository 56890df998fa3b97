#pragma once

#include "analysis/fleet/member.hpp"

// What is missing from a fleet: hosts without a report, and GPUs that the other hosts have.
namespace gpubench {

struct ExpectedHosts {
  std::vector<std::string> names;
  std::size_t count = 0;
};

// Names apart by blanks, commas or lines, as in an MPI host file. Throws InputError.
std::vector<std::string> parse_host_names(std::string_view text, const std::string& file);

std::vector<Outlier> hosts_without_report(std::span<const FleetMember> members,
                                          const ExpectedHosts& expected);

std::vector<Outlier> hosts_with_fewer_gpus(std::span<const FleetMember> members);

// Notes on what could hide an outlier: no GPU at all, old reports, mixed numbers of GPUs.
std::vector<std::string> caveats_about(std::span<const FleetMember> members);

}  // namespace gpubench
