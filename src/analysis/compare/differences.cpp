#include "analysis/compare/differences.hpp"

#include <set>

namespace gpubench {
namespace {

std::optional<std::string> yes_or_no(std::optional<bool> fact) {
  return fact ? std::optional<std::string>{*fact ? "yes" : "no"} : std::nullopt;
}

std::optional<std::string> number_text(std::optional<unsigned> fact) {
  return fact ? std::optional{std::to_string(*fact)} : std::nullopt;
}

class Differences {
 public:
  // A fact that one side does not know is no difference.
  void add(const std::string& what, const std::optional<std::string>& old,
           const std::optional<std::string>& fresh) {
    if (!old || !fresh) {
      return;
    }
    const auto [known, is_new] = index_by_name_.emplace(what, facts_.size());
    if (is_new) {
      facts_.push_back({.what = what, .fresh = *fresh});
    }
    if (seen_.emplace(what, *old).second) {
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
    add("virtual machine", yes_or_no(old.host.virtual_machine),
        yes_or_no(fresh.host.virtual_machine));
    add_settings("", old.host.environment, fresh.host.environment);
    add_settings("label ", old.labels, fresh.labels);
  }

  void add_devices(const DeviceInfo& old, const DeviceInfo& fresh, bool with_identity) {
    const std::string id = fresh.id() + " ";
    add(id + "model", old.name, fresh.name);
    add(fresh.backend + " driver", old.driver, fresh.driver);
    const Facts& was = old.facts;
    const Facts& is = fresh.facts;
    add(id + "link", link_text(was.link_generation, was.link_width),
        link_text(is.link_generation, is.link_width));
    add(id + "memory clock, MHz", number_text(was.memory_clock_mhz),
        number_text(is.memory_clock_mhz));
    add(id + "ECC", yes_or_no(was.ecc), yes_or_no(is.ecc));
    add(id + "MIG", yes_or_no(was.mig), yes_or_no(is.mig));
    add(id + "virtualization", was.virtualization, is.virtualization);
    if (with_identity) {
      add(id + "device", old.id(), fresh.id());
      add(id + "UUID", old.uuid, fresh.uuid);
      add(id + "PCI address", old.pci, fresh.pci);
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
