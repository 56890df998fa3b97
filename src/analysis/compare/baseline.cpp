#include "analysis/compare/baseline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <set>

namespace gpubench {
namespace {

// With fewer reports of its own, a machine's drift from run to run is not known well enough.
constexpr std::size_t fewest_for_a_history = 3;

// Those of its GPUs, or else of its CPU.
std::set<std::string> models_of(const Report& report) {
  std::set<std::string> models;
  for (const DeviceInfo& device : report.record.devices) {
    if (device.kind != DeviceKind::cpu || !report.record.has_gpu()) {
      models.insert(device.name);
    }
  }
  return models;
}

bool has_model(const Report& report, const std::string& model) {
  return contains(report.record.devices, model, &DeviceInfo::name);
}

bool shares_a_card(const Report& one, const Report& other) {
  return std::ranges::any_of(one.record.devices, [&](const DeviceInfo& device) {
    return std::ranges::any_of(other.record.devices, [&](const DeviceInfo& candidate) {
      return match_cards(device, candidate) == CardMatch::same_uuid;
    });
  });
}

// In whichever back end has the most.
std::size_t gpu_count(const Report& report) {
  std::size_t most = 0;
  for (const auto& [backend, count] : report.record.gpus_by_backend()) {
    most = std::max(most, count);
  }
  return most;
}

bool has_device(const Report& report, const std::string& side) {
  return std::ranges::any_of(report.record.devices,
                             [&](const DeviceInfo& device) { return is_named_by(device, side); });
}

void require_mapped_devices(std::span<const Report* const> baseline, const Report& fresh,
                            std::span<const Mapping> mappings) {
  const auto baseline_has = [&](const std::string& side) {
    return std::ranges::any_of(baseline,
                               [&](const Report* each) { return has_device(*each, side); });
  };
  for (const auto& [from, to] : mappings) {
    // A target that only the baseline has is not a typing error: the device has vanished, and the
    // comparison must fail.
    if (!baseline_has(from) || (!has_device(fresh, to) && !baseline_has(to))) {
      throw InputError(fmt::format("--map: the {} has no {}; gpubench show lists its devices",
                                   baseline_has(from) ? "new report" : "baseline",
                                   in_quotes(baseline_has(from) ? to : from)));
    }
  }
}

std::vector<const Report*> those_that(std::span<const Report> folder,
                                      const std::function<bool(const Report&)>& holds) {
  std::vector<const Report*> reports;
  for (const Report& report : folder) {
    if (holds(report)) {
      reports.push_back(&report);
    }
  }
  return reports;
}

// A machine that has lost its only GPU has no model to go by, and must not pass as a CPU host.
std::vector<const Report*> reports_of_lost_gpus(std::span<const Report> folder, const Report& fresh,
                                                bool is_known_as_cpu_host) {
  auto own = those_that(folder, [&](const Report& report) {
    return report.record.has_gpu() && report.host.name == fresh.host.name;
  });
  return !own.empty() || is_known_as_cpu_host
             ? own
             : those_that(folder, [](const Report& report) { return report.record.has_gpu(); });
}

std::vector<const Report*> reports_of_same_model(std::span<const Report> folder,
                                                 const Report& fresh) {
  const std::set<std::string> models = models_of(fresh);
  auto alike = those_that(folder, [&](const Report& report) {
    return std::ranges::any_of(models_of(report),
                               [&](const std::string& model) { return models.contains(model); });
  });
  if (!fresh.record.has_gpu()) {
    if (auto lost = reports_of_lost_gpus(folder, fresh, !alike.empty()); !lost.empty()) {
      return lost;
    }
  }
  for (const std::string& model : models) {
    if (std::ranges::none_of(alike, [&](const Report* each) { return has_model(*each, model); })) {
      throw InputError(
          fmt::format("the baseline folder has no report from a {}; add one from a healthy machine",
                      in_quotes(model)));
    }
  }
  return alike;
}

std::optional<double> link_limit_of(const Report& report) {
  const auto& devices = report.record.devices;
  return devices.empty() ? std::nullopt : devices.front().facts.link_limit_gb_per_s();
}

// The same model gives other figures in an older slot or beside another CPU. So a machine with
// enough reports of its own is compared with those, and any other with reports that have the same
// link.
void keep_the_most_alike(std::vector<const Report*>& reports, const Report& fresh) {
  std::vector<const Report*> own = reports;
  std::erase_if(own, [&](const Report* old) {
    return !shares_a_card(*old, fresh) || old->spec_name != fresh.spec_name;
  });
  if (own.size() >= fewest_for_a_history) {
    reports = own;
    return;
  }
  const auto link = link_limit_of(own.empty() ? fresh : *own.front());
  const auto has_it = [&](const Report* old) { return link_limit_of(*old) == link; };
  if (link && std::ranges::any_of(reports, has_it)) {
    std::erase_if(reports, [&](const Report* old) { return link_limit_of(*old) && !has_it(old); });
  }
}

// Templates are the reports that decide which devices and cases the new one must have. This keeps
// those that pass the test, unless none does.
bool prefer(std::vector<BaselineReport>& pool, const std::function<bool(const Report&)>& test) {
  const auto passes = [&](const BaselineReport& each) {
    return each.is_template && test(*each.report);
  };
  const bool any_passes = std::ranges::any_of(pool, passes);
  for (BaselineReport& each : pool) {
    each.is_template = any_passes ? passes(each) : each.is_template;
  }
  return any_passes;
}

// A folder may mix machines with four GPUs and with eight, and several specs.
void choose_templates(std::vector<BaselineReport>& pool, const Report& fresh) {
  prefer(pool, [](const Report& old) {
    return old.complete && !contains(old.record.findings, Severity::error, &Finding::severity);
  });
  if (!prefer(pool, [&](const Report& old) { return shares_a_card(old, fresh); }) &&
      !prefer(pool, [&](const Report& old) { return old.host.name == fresh.host.name; })) {
    // A host with seven GPUs is compared with those that have eight, not four: it has probably lost
    // one.
    std::set<std::size_t> counts;
    for (const BaselineReport& each : pool) {
      if (each.is_template) {
        counts.insert(gpu_count(*each.report));
      }
    }
    if (const auto next = counts.lower_bound(gpu_count(fresh)); next != counts.end()) {
      prefer(pool, [&](const Report& old) { return gpu_count(old) == *next; });
    }
  }
  prefer(pool, [&](const Report& old) { return old.spec_name == fresh.spec_name; });
}

}  // namespace

BaselineReport single_baseline(const Report& baseline, const Report& fresh,
                               std::span<const Mapping> mappings) {
  require_mapped_devices(std::array{&baseline}, fresh, mappings);
  return {.report = &baseline,
          .counterparts =
              match_devices(baseline.record.devices, fresh.record.devices, {.mappings = mappings})};
}

std::vector<BaselineReport> pooled_baseline(std::span<const Report> folder, const Report& fresh,
                                            std::span<const Mapping> mappings) {
  std::vector<const Report*> reports = reports_of_same_model(folder, fresh);
  keep_the_most_alike(reports, fresh);
  require_mapped_devices(reports, fresh, mappings);
  std::vector<BaselineReport> pool;
  pool.reserve(reports.size());
  for (const Report* report : reports) {
    pool.push_back(
        {.report = report,
         .counterparts = match_devices(report->record.devices, fresh.record.devices,
                                       {.mappings = mappings, .same_model_only = true})});
  }
  choose_templates(pool, fresh);
  return pool;
}

}  // namespace gpubench
