#include "analysis/roll_call.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

namespace gpubench {
namespace {

// "node17" for "node17.cluster.example"; an address stays whole.
std::string short_name(const std::string& host) {
  const bool is_address = host.find_first_not_of("0123456789.") == std::string::npos;
  return is_address ? host : host.substr(0, host.find('.'));
}

// The spec, and the model of which the host has the most; none without a GPU.
std::optional<std::pair<std::string, std::string>> kind_of(const FleetMember& member) {
  std::map<std::string, std::size_t> counts;
  for (const DeviceInfo& device : member.report.record.devices) {
    if (device.kind != DeviceKind::cpu) {
      ++counts[device.name];
    }
  }
  if (counts.empty()) {
    return std::nullopt;
  }
  return std::pair{
      member.spec_name,
      std::ranges::max_element(counts, {}, &decltype(counts)::value_type::second)->first};
}

// How many GPUs hosts of one kind have.
struct Census {
  std::size_t hosts = 0;
  std::map<std::string, std::map<std::size_t, std::size_t>> hosts_by_backend_and_count;

  // The commonest count, and in a tie the higher.
  [[nodiscard]] std::size_t usual(const std::string& backend) const {
    std::size_t without = hosts;
    std::pair<std::size_t, std::size_t> best;
    for (const auto& [count, hosts_with_it] : hosts_by_backend_and_count.at(backend)) {
      without -= hosts_with_it;
      best = std::max(best, {hosts_with_it, count});
    }
    return without > best.first ? 0 : best.second;
  }
};

}  // namespace

std::vector<std::string> parse_host_names(std::string_view text, const std::string& file) {
  std::vector<std::string> hosts;
  std::set<std::string> seen;
  std::string lines = normalized(text);
  std::ranges::replace(lines, '\r', '\n');
  for (std::string line : split(lines, '\n')) {
    line = split(line, '#').front();
    if (contains(line, '[')) {
      throw InputError(fmt::format("{}: {} is a range; expand it with scontrol show hostnames",
                                   file, in_quotes(trim(line))));
    }
    std::ranges::replace_if(
        line, [](char letter) { return contains(std::string_view{",;\"'"}, letter); }, ' ');
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      // Open MPI writes "node17 slots=8", and MPICH "node17:8".
      word = split(word, ':').front();
      if (!word.empty() && !contains(word, '=') && seen.insert(word).second) {
        hosts.push_back(word);
      }
    }
  }
  if (hosts.empty()) {
    throw InputError(fmt::format("{} names no host; write one on each line", file));
  }
  return hosts;
}

std::vector<Outlier> hosts_without_report(std::span<const FleetMember> members,
                                          const ExpectedHosts& expected) {
  std::set<std::string> full_names;
  std::set<std::string> short_names;
  for (const FleetMember& member : members) {
    short_names.insert(short_name(*full_names.insert(normalized(member.report.host.name)).first));
  }
  std::vector<Outlier> outliers;
  for (const std::string& host : expected.names) {
    if (!full_names.contains(host) && !short_names.contains(host) &&
        !full_names.contains(short_name(host))) {
      outliers.push_back({.kind = OutlierKind::no_report, .host = host, .reason = "no report"});
    }
  }
  if (expected.count > full_names.size()) {
    outliers.push_back({.kind = OutlierKind::no_report,
                        .reason = fmt::format("no report from {} of {} hosts",
                                              expected.count - full_names.size(), expected.count)});
  }
  return outliers;
}

std::vector<Outlier> hosts_with_fewer_gpus(std::span<const FleetMember> members) {
  std::map<std::pair<std::string, std::string>, Census> kinds;
  for (const FleetMember& member : members) {
    if (const auto kind = kind_of(member)) {
      Census& census = kinds[*kind];
      ++census.hosts;
      for (const auto& [backend, count] : member.report.record.gpus_by_backend()) {
        ++census.hosts_by_backend_and_count[backend][count];
      }
    }
  }
  std::vector<Outlier> outliers;
  for (const FleetMember& member : members) {
    const auto kind = kind_of(member);
    if (!kind) {
      if (!kinds.empty()) {
        outliers.push_back(outlier_of(member, OutlierKind::fewer_gpus, "no GPU"));
      }
      continue;
    }
    const Census& census = kinds.at(*kind);
    auto counts = member.report.record.gpus_by_backend();
    for (const auto& [backend, tally] : census.hosts_by_backend_and_count) {
      if (const std::size_t usual = census.usual(backend); counts[backend] < usual) {
        outliers.push_back(
            outlier_of(member, OutlierKind::fewer_gpus,
                       fmt::format("{} in {}, where the others have {}",
                                   counted(counts[backend], "GPU"), backend, usual)));
      }
    }
  }
  return outliers;
}

}  // namespace gpubench
