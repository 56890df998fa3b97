#include "analysis/differences.hpp"

#include <set>

#include "core/size.hpp"

namespace gpubench {
namespace {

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
    add("OS", old.host.os, fresh.host.os);
    add("gpubench", old.version, fresh.version);
    add_settings("label ", old.labels, fresh.labels);
  }

  void add_devices(const DeviceInfo& old, const DeviceInfo& fresh, bool with_identity) {
    const std::string id = fresh.id() + " ";
    add(id + "model", old.name, fresh.name);
    add(fresh.backend + " driver", old.driver, fresh.driver);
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
