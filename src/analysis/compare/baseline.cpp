#include "analysis/compare/baseline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <set>

#include "analysis/lost_gpus.hpp"
#include "analysis/spec_key.hpp"

namespace gpubench {
namespace {

// With fewer reports of its own, a machine's drift from run to run is not known well enough.
constexpr std::size_t fewest_for_a_history = 3;

// One device of each model: among its GPUs, or else its CPUs.
std::vector<const DeviceInfo*> models_of(const Report& report) {
  const bool has_gpu = report.record.has_gpu();
  std::vector<const DeviceInfo*> models;
  for (const DeviceInfo& device : report.record.devices) {
    if ((device.kind != DeviceKind::cpu || !has_gpu) &&
        std::ranges::none_of(models,
                             [&](const auto* known) { return is_same_model(*known, device); })) {
      models.push_back(&device);
    }
  }
  return models;
}

bool has_model(const Report& report, const DeviceInfo& model) {
  return std::ranges::any_of(models_of(report),
                             [&](const DeviceInfo* own) { return is_same_model(*own, model); });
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
  const auto models = models_of(fresh);
  auto alike = those_that(folder, [&](const Report& report) {
    return std::ranges::any_of(models,
                               [&](const DeviceInfo* model) { return has_model(report, *model); });
  });
  if (!fresh.record.has_gpu()) {
    if (auto lost = reports_of_lost_gpus(folder, fresh, !alike.empty()); !lost.empty()) {
      return lost;
    }
  }
  return alike;
}

// Null if it shows what a healthy machine gives.
std::optional<std::string> why_unsound(const Report& report, const GateOptions& options) {
  if (const auto faults = own_verdict(report, node_of(report), options).faults; !faults.empty()) {
    const Complaint& fault = faults.front();
    return fmt::format("check fails it ({}{}: {})", fault.device ? *fault.device + " " : "",
                       fault.code.name(), fault.evidence);
  }
  const bool was_shared = std::ranges::any_of(report.record.devices, [](const DeviceInfo& device) {
    return device.facts.other_processes > 0U;
  });
  if (was_shared && !options.ignored.contains(FindingCode{Code::gpu_shared}.name())) {
    return "it was measured beside another process (gpu_shared)";
  }
  return std::nullopt;
}

// Returns those that count.
std::vector<const Report*> leave_out_unsound(std::span<const Report* const> reports,
                                             const Report& fresh, const GateOptions& options,
                                             Baseline& baseline) {
  std::vector<const Report*> sound;
  std::size_t too_old = 0;
  for (const Report* report : reports) {
    if (options.is_too_old(*report)) {
      ++too_old;
    } else if (is_same_run(*report, fresh)) {
      baseline.left_out.push_back({.report = report, .reason = "it is a copy of the new report"});
    } else if (auto reason = why_unsound(*report, options)) {
      baseline.left_out.push_back({.report = report, .reason = std::move(*reason)});
    } else {
      sound.push_back(report);
    }
  }
  if (too_old > 0) {
    baseline.notes.push_back(fmt::format("--since left out {}", counted(too_old, "older report")));
  }
  return sound;
}

std::vector<std::string> gaps_in(std::span<const Report* const> sound,
                                 std::span<const Report* const> all, const Report& fresh) {
  std::vector<std::string> gaps;
  // A machine without a GPU may be held against the reports of the GPUs that it has lost.
  if (!fresh.record.has_gpu() && !sound.empty()) {
    return gaps;
  }
  for (const DeviceInfo* model : models_of(fresh)) {
    const auto has_it = [&](const Report* report) { return has_model(*report, *model); };
    if (std::ranges::none_of(sound, has_it)) {
      gaps.push_back(fmt::format("the baseline folder has no {}report from a {}",
                                 std::ranges::any_of(all, has_it) ? "usable " : "",
                                 in_quotes(model->name)));
    }
  }
  return gaps;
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

bool is_same_run(const Report& one, const Report& other) {
  return one.host.name == other.host.name && one.started == other.started &&
         std::ranges::equal(one.record.results, other.record.results,
                            [](const Result& row, const Result& twin) {
                              return row.rounds == twin.rounds &&
                                     row.seconds_without_rounds == twin.seconds_without_rounds;
                            });
}

Baseline single_baseline(const Report& baseline, const Report& fresh,
                         std::span<const Mapping> mappings, const GateOptions& options) {
  require_mapped_devices(std::array{&baseline}, fresh, mappings);
  Baseline single{
      .reports = {{.report = &baseline,
                   .counterparts = match_devices(baseline.record.devices, fresh.record.devices,
                                                 {.mappings = mappings})}}};
  const auto reason =
      options.is_too_old(baseline) ? "it is older than --since" : why_unsound(baseline, options);
  if (reason && !is_same_run(baseline, fresh)) {
    single.notes.push_back("the baseline counts although " + *reason);
  }
  return single;
}

Baseline pooled_baseline(std::span<const Report> folder, const Report& fresh,
                         std::span<const Mapping> mappings, const GateOptions& options) {
  Baseline pool;
  const std::vector<const Report*> alike = reports_of_same_model(folder, fresh);
  std::vector<const Report*> reports = leave_out_unsound(alike, fresh, options, pool);
  pool.gaps = gaps_in(reports, alike, fresh);
  for (const Report* old : alike) {
    if (mappings.empty() && !options.is_too_old(*old) && shares_a_card(*old, fresh) &&
        !lost_gpus(*old, fresh).empty() && spec_key(*old).devices == spec_key(fresh).devices) {
      pool.with_more_gpus = old;
    }
  }
  if (reports.empty()) {
    return pool;
  }
  keep_the_most_alike(reports, fresh);
  require_mapped_devices(reports, fresh, mappings);
  for (const Report* report : reports) {
    pool.reports.push_back(
        {.report = report,
         .counterparts = match_devices(report->record.devices, fresh.record.devices,
                                       {.mappings = mappings, .same_model_only = true})});
  }
  choose_templates(pool.reports, fresh);
  return pool;
}

}  // namespace gpubench
