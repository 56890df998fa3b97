#include "analysis/fleet/expected_hosts.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

namespace gpubench {
namespace {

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
      member.report.spec_name,
      std::ranges::max_element(counts, {}, &decltype(counts)::value_type::second)->first};
}

// How many GPUs hosts of one kind have.
struct GpuCounts {
  std::size_t hosts = 0;
  std::map<std::string, std::map<std::size_t, std::size_t>> hosts_by_backend_and_count;

  // How many GPUs a host should have: the commonest count, and in a tie the higher. Machines are
  // built with half or a quarter of the highest count, but not with one less, so such a host has
  // lost a GPU even if most hosts have.
  [[nodiscard]] std::size_t expected(const std::string& backend, std::size_t own) const {
    const auto& tally = hosts_by_backend_and_count.at(backend);
    const std::size_t most = tally.rbegin()->first;
    if (own > 0 && most % own != 0) {
      return most;
    }
    std::size_t without = hosts;
    std::pair<std::size_t, std::size_t> best;
    for (const auto& [count, hosts_with_it] : tally) {
      without -= hosts_with_it;
      best = std::max(best, {hosts_with_it, count});
    }
    return without > best.first ? 0 : best.second;
  }
};

std::map<std::pair<std::string, std::string>, GpuCounts> count_gpus(
    std::span<const FleetMember> members) {
  std::map<std::pair<std::string, std::string>, GpuCounts> kinds;
  for (const FleetMember& member : members) {
    if (const auto kind = kind_of(member)) {
      GpuCounts& gpu_counts = kinds[*kind];
      ++gpu_counts.hosts;
      for (const auto& [backend, count] : member.report.record.gpus_by_backend()) {
        ++gpu_counts.hosts_by_backend_and_count[backend][count];
      }
    }
  }
  return kinds;
}

// In a folder that is used again, a dead node's old report could pass for a new one.
std::vector<std::string> hosts_with_old_reports(std::span<const FleetMember> members) {
  constexpr std::time_t day = 86'400;
  const auto start_of = [](const FleetMember& member) { return member.report.started.value_or(0); };
  const std::time_t newest = start_of(*std::ranges::max_element(members, {}, start_of));
  std::vector<std::string> hosts;
  for (const FleetMember& member : members) {
    if (member.report.started && newest - start_of(member) > day) {
      hosts.push_back(member.report.host.name);
    }
  }
  return hosts;
}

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
    short_names.insert(
        short_host_name(*full_names.insert(normalized(member.report.host.name)).first));
  }
  std::vector<Outlier> outliers;
  for (const std::string& host : expected.names) {
    if (!full_names.contains(host) && !short_names.contains(host) &&
        !full_names.contains(short_host_name(host))) {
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
  const auto kinds = count_gpus(members);
  std::vector<Outlier> outliers;
  for (const FleetMember& member : members) {
    const auto kind = kind_of(member);
    if (!kind) {
      if (!kinds.empty() || member.report.record.devices.empty()) {
        outliers.push_back(outlier_of(member, OutlierKind::fewer_gpus, "no GPU"));
      }
      continue;
    }
    const GpuCounts& gpu_counts = kinds.at(*kind);
    auto counts = member.report.record.gpus_by_backend();
    for (const auto& [backend, tally] : gpu_counts.hosts_by_backend_and_count) {
      if (const std::size_t usual = gpu_counts.expected(backend, counts[backend]);
          counts[backend] < usual) {
        outliers.push_back(
            outlier_of(member, OutlierKind::fewer_gpus,
                       fmt::format("{} in {}, where others have {}",
                                   counted(counts[backend], "GPU"), backend, usual)));
      }
    }
  }
  return outliers;
}

std::vector<std::string> caveats_about(std::span<const FleetMember> members) {
  std::vector<std::string> notes;
  if (members.empty()) {
    return notes;
  }
  const auto kinds = count_gpus(members);
  if (kinds.empty()) {
    notes.emplace_back("no report has a GPU; run with --device gpu to make that an error");
  }
  for (const auto& [kind, gpu_counts] : kinds) {
    for (const auto& [backend, tally] : gpu_counts.hosts_by_backend_and_count) {
      if (tally.size() > 1) {
        notes.push_back(fmt::format("hosts have from {} to {} of {} ({})", tally.begin()->first,
                                    tally.rbegin()->first, kind.second, backend));
      }
    }
  }
  if (const auto old = hosts_with_old_reports(members); !old.empty()) {
    notes.push_back("reports that are more than a day older than the newest: " + listed(old, 5));
  }
  return notes;
}

}  // namespace gpubench
