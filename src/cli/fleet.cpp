#include "cli/fleet.hpp"

#include "base/text_file.hpp"
#include "cli/reading.hpp"
#include "output/fleet.hpp"
#include "shell/gate.hpp"

namespace gpubench {
namespace {

constexpr FileLimit names_limit{16 * mib, "give a file with one host's name on each line"};

ExpectedHosts expected_hosts(const std::optional<std::string>& flag) {
  if (!flag) {
    return {};
  }
  if (!parse_number(*flag) && !trim(*flag).empty()) {
    return {.names = parse_host_names(read_text_file(*flag, names_limit), *flag)};
  }
  const auto count = parse_count(*flag).value_or(0);
  if (count == 0) {
    throw InputError("--hosts: give a file of names or a number from 1 up, not " +
                     in_quotes(*flag));
  }
  return {.count = count};
}

}  // namespace

int fleet_command(const FleetArguments& arguments, Console& console) {
  const auto format = parse_format(arguments.format, gate_formats);
  const ExpectedHosts expected = expected_hosts(arguments.hosts);
  const auto files = report_files(arguments.reports);
  // With --hosts, an empty folder is no bad input: it means that every host is missing.
  if (!arguments.hosts) {
    require_reports(files, arguments.reports);
  }
  std::vector<FleetMember> members;
  auto unreadable = read_reporting_errors(
      files, console, [&](Report report) { members.emplace_back(std::move(report)); });

  const Fleet fleet = judge_fleet(std::move(members), std::move(unreadable), expected);
  print_view(FleetView{.fleet = &fleet}, format, console);
  return gate_exit_code(fleet.outliers.empty(), fleet.unreadable);
}

}  // namespace gpubench
