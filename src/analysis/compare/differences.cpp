#include "analysis/compare/differences.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/json.hpp"

namespace gpubench {
namespace {

std::optional<std::string> yes_or_no(std::optional<bool> fact) {
  return fact ? std::optional<std::string>{*fact ? "yes" : "no"} : std::nullopt;
}

template <class Number>
std::optional<std::string> number_text(std::optional<Number> fact) {
  return fact ? std::optional{fmt::format("{:g}", static_cast<double>(*fact))} : std::nullopt;
}

std::optional<std::string> throttle_text(const Facts& facts) {
  if (!facts.throttle_reasons) {
    return std::nullopt;
  }
  return facts.throttle_reasons->empty() ? "nothing"
                                         : fmt::to_string(fmt::join(*facts.throttle_reasons, ", "));
}

// Null for a report that has no spec of its own, such as an imported one.
std::optional<std::string> batch_seconds_text(const Report& report) {
  const Json spec = parse_json(report.spec);
  if (!spec.contains("benchmarks")) {
    return std::nullopt;
  }
  const Json seconds = spec.value("batch_seconds", Json{});
  return number_text(
             parse_number(seconds.is_string() ? seconds.get<std::string>() : to_text(seconds)))
      .value_or("(default)");
}

class Differences {
 public:
  // A fact that one side does not know is no difference.
  void add(const std::string& what, const std::optional<std::string>& old,
           const std::optional<std::string>& fresh, const std::string& device = "") {
    if (!old || !fresh) {
      return;
    }
    const Difference fact{.device = device, .what = what, .fresh = *fresh};
    const auto [known, is_new] = index_by_name_.emplace(fact.title(), facts_.size());
    if (is_new) {
      facts_.push_back(fact);
    }
    if (seen_.emplace(fact.title(), *old).second) {
      facts_[known->second].baseline.push_back(*old);
    }
  }

  void add_settings(const std::string& kind, const Labels& old, const Labels& fresh) {
    const auto value_in = [](const Labels& labels, const std::string& key) {
      return labels.contains(key) ? labels.at(key) : "(not set)";
    };
    Labels all = old;
    all.insert(fresh.begin(), fresh.end());
    for (const auto& [key, value] : all) {
      add(kind + key, value_in(old, key), value_in(fresh, key));
    }
  }

  void add_hosts(const Report& old, const Report& fresh) {
    add("host", old.host.name, fresh.host.name);
    add("CPU", old.host.cpu, fresh.host.cpu);
    if (!old.host.os.empty() && !fresh.host.os.empty()) {
      add("OS", old.host.os, fresh.host.os);
    }
    add("CPU binding", old.host.cpu_binding, fresh.host.cpu_binding);
    add("gpubench", old.version, fresh.version);
    for (const auto& [what, member] :
         {std::pair{"gpubench's commit", &BuildInfo::commit}, {"compiler", &BuildInfo::compiler}}) {
      if (!(old.build.*member).empty() && !(fresh.build.*member).empty()) {
        add(what, old.build.*member, fresh.build.*member);
      }
    }
    add("virtual machine", yes_or_no(old.host.virtual_machine),
        yes_or_no(fresh.host.virtual_machine));
    add("batch_seconds", batch_seconds_text(old), batch_seconds_text(fresh));
    add_settings("", old.host.environment, fresh.host.environment);
    if (const auto &was = old.record.nccl, &is = fresh.record.nccl; was && is) {
      add("NCCL", was->version, is->version);
      add_settings("", was->variables, is->variables);
    }
    add_settings("label ", old.labels, fresh.labels);
  }

  void add_devices(const DeviceInfo& old, const DeviceInfo& fresh, bool with_identity) {
    const std::string id = fresh.id();
    add("model", old.name, fresh.name, id);
    add(fresh.backend + " driver", old.driver, fresh.driver);
    add(fresh.backend + " runtime", old.runtime, fresh.runtime);
    const Facts& was = old.facts;
    const Facts& is = fresh.facts;
    const auto add_number = [&](const char* what, auto member) {
      add(what, number_text(was.*member), number_text(is.*member), id);
    };
    add("link", link_text(was.link_generation, was.link_width),
        link_text(is.link_generation, is.link_width), id);
    add_number("clock, MHz", &Facts::clock_mhz);
    add_number("memory clock, MHz", &Facts::memory_clock_mhz);
    add_number("power limit, W", &Facts::power_limit_w);
    add("held back by", throttle_text(was), throttle_text(is), id);
    add_number("other processes", &Facts::other_processes);
    add_number("NUMA node", &Facts::numa_node);
    add("VBIOS", was.vbios, is.vbios, id);
    add("ECC", yes_or_no(was.ecc), yes_or_no(is.ecc), id);
    add("MIG", yes_or_no(was.mig), yes_or_no(is.mig), id);
    add("virtualization", was.virtualization, is.virtualization, id);
    if (with_identity) {
      add("device", old.id(), fresh.id(), id);
      add("UUID", old.uuid, fresh.uuid, id);
      add("PCI address", old.pci, fresh.pci, id);
    }
  }

  std::vector<Difference> result() && {
    std::erase_if(facts_,
                  [](const Difference& fact) { return fact.baseline == std::vector{fact.fresh}; });
    return std::move(facts_);
  }

 private:
  std::vector<Difference> facts_;
  std::map<std::string, std::size_t> index_by_name_;
  std::set<std::pair<std::string, std::string>> seen_;
};

}  // namespace

std::vector<Difference> differences_between(std::span<const BaselineReport> baseline,
                                            const Report& fresh) {
  Differences differences;
  for (const BaselineReport& old : baseline) {
    differences.add_hosts(*old.report, fresh);
    // On other hosts it goes without saying that the cards are others.
    const bool is_same_host = baseline.size() == 1 && old.report->host.name == fresh.host.name;
    for (const auto& [id, counterpart] : old.counterparts) {
      if (counterpart != nullptr) {
        differences.add_devices(old.report->record.device(id), *counterpart, is_same_host);
      }
    }
  }
  return std::move(differences).result();
}

}  // namespace gpubench
