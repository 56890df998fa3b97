#include "cli/fleet.hpp"

#include "cli/gate.hpp"
#include "cli/reading.hpp"
#include "core/text_file.hpp"
#include "output/fleet.hpp"

namespace gpubench {
namespace {

ExpectedHosts expected_hosts(const std::optional<std::string>& flag) {
  if (!flag) {
    return {};
  }
  if (!parse_number(*flag) && !trim(*flag).empty()) {
    return {.names = parse_host_names(read_text_file(*flag), *flag)};
  }
  const auto count = parse_unsigned(*flag).value_or(0);
  if (count == 0) {
    throw InputError("--hosts: give a file of names or a number from 1 up, not " +
                     in_quotes(*flag));
  }
  return {.count = count};
}

}  // namespace

int fleet_command(const FleetArguments& arguments, Console& console) {
  const auto format = parse_name<GateFormat>("--format", arguments.format);
  const ExpectedHosts expected = expected_hosts(arguments.hosts);
  const auto files = report_files(arguments.reports);
  // With --hosts, that no host has reported is the verdict.
  if (!arguments.hosts) {
    require_reports(files, arguments.reports);
  }
  std::vector<FleetMember> members;
  auto unreadable = read_and_tell(files, console,
                                  [&](Report report) { members.emplace_back(std::move(report)); });

  const Fleet fleet = judge_fleet(std::move(members), std::move(unreadable), expected);
  print_view(FleetView{.fleet = &fleet}, format, console);
  return gate_exit_code(fleet.outliers.empty(), fleet.unreadable);
}

}  // namespace gpubench
