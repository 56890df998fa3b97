#include "dispatch/planner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>
#include <set>

#include "dispatch/layout.hpp"
#include "dispatch/plan_builder.hpp"

namespace gpubench {
namespace {

// An expectation for "gpu" is meant for the native APIs. It must not start to fail because OpenMP,
// OpenACC or SYCL has been built.
bool expectation_covers(const Entry& entry, const DeviceInfo& device) {
  const auto& selectors = entry.expect_devices.empty() ? entry.devices : entry.expect_devices;
  return selectors.empty() || std::ranges::any_of(selectors, [&](const Selector& selector) {
           return selector.matches(device) &&
                  (selector.names(device.backend) || !is_portable_model(device.backend));
         });
}

Finding expectation_without_device(const Entry& entry, bool is_fallback) {
  std::vector<std::string> wanted;
  std::ranges::transform(entry.expect_devices, std::back_inserter(wanted), &Selector::text);
  std::string why = "OpenMP, OpenACC and SYCL meet one only where they are named; name one";
  if (is_fallback) {
    why = "there is no GPU, and the CPU is only a fallback; --device cpu holds the CPU to it";
  } else if (!wanted.empty()) {
    why = fmt::format("it is for {}; choose that with --device, or leave the flag out",
                      fmt::join(wanted, " and "));
  }
  return {.code = Code::expect_unmet,
          .message = fmt::format("the expectation of {} holds on no chosen device: {}",
                                 name_of(entry.benchmark), why)};
}

// A site's environment variables can break a portable model. That must not fail a run which did not
// ask for it.
bool is_unasked_model(const std::string& backend, const Spec& spec) {
  return is_portable_model(backend) && !includes_models_spec(spec.name) &&
         std::ranges::none_of(selectors_of(spec),
                              [&](const Selector& selector) { return selector.names(backend); });
}

// Chooses the devices for each entry of a spec, and turns its cases into jobs.
class Planner {
 public:
  Planner(const Spec& spec, const std::vector<Discovery>& backends, const BusScan& bus_scan)
      : backends_(&backends), builder_(backends, spec.rounds) {
    for (const Discovery& backend : backends) {
      for (const DeviceInfo& device : backend.devices) {
        found_.push_back(&device);
      }
      for (const Problem& problem : backend.problems) {
        Finding finding = finding_of(problem, backend.backend);
        if (problem.is_fault && is_unasked_model(backend.backend, spec)) {
          finding.severity = Severity::warning;
        } else {
          gpu_is_broken_ |= problem.is_fault && problem.code != Code::runner_failed;
        }
        builder_.add_finding(std::move(finding));
      }
    }
    for (Finding& finding : find_unreached_gpus(bus_scan, backends, selectors_of(spec))) {
      gpu_is_broken_ |= finding.severity == Severity::error;
      builder_.add_finding(std::move(finding));
    }
  }

  Plan plan(const Spec& spec) && {
    for (const Entry& entry : spec.entries) {
      add(entry);
    }
    for (const DeviceInfo* device : found_) {
      if (has_a_model_.contains(device) && !has_a_model_.at(device)) {
        builder_.add_finding(
            {.code = Code::model_unmatched,
             .message = fmt::format("no \"model\" of the spec matches {}, so those entries do not "
                                    "apply to it; add an entry for it",
                                    in_quotes(device->name))});
      }
    }
    Plan plan = std::move(builder_).build();
    plan.batch_seconds = spec.batch_seconds;
    plan.is_parallel = spec.is_parallel;
    return plan;
  }

 private:
  using Devices = std::vector<const DeviceInfo*>;

  Devices default_devices() {
    const auto of_kind = [&](DeviceKind kind) {
      Devices devices;
      std::ranges::copy_if(found_, std::back_inserter(devices), [&](const DeviceInfo* device) {
        return device->kind == kind && !is_portable_model(device->backend);
      });
      return devices;
    };
    // If a GPU ought to be there, measuring the CPU instead would hide the fault.
    if (auto gpus = of_kind(DeviceKind::gpu); !gpus.empty() || gpu_is_broken_) {
      return gpus;
    }
    builder_.add_finding(
        {.code = Code::cpu_fallback,
         .message = "no GPU was found, so the CPU is measured; --device gpu makes that an error"});
    return of_kind(DeviceKind::cpu);
  }

  Devices selected_devices(std::span<const Selector> selectors) {
    Devices devices;
    for (const Selector& selector : selectors) {
      if (selector.is_ambiguous(found_)) {
        builder_.add_finding(
            {.code = Code::no_such_device,
             .message = fmt::format("\"{}\" is the start of several UUIDs; give more of it",
                                    selector.text())});
        continue;
      }
      const auto matches = [&](const DeviceInfo* device) { return selector.matches(*device); };
      std::ranges::copy_if(found_, std::back_inserter(devices), [&](const DeviceInfo* device) {
        return matches(device) && !contains(devices, device);
      });
      if (std::ranges::none_of(found_, matches)) {
        builder_.add_finding(
            {.code = Code::no_such_device,
             .message = fmt::format("no device matches \"{}\"; gpubench list devices shows "
                                    "what there is",
                                    selector.text())});
      }
    }
    return devices;
  }

  void keep_models(const Entry& entry, Devices& devices) {
    if (!entry.models.empty()) {
      std::erase_if(devices, [&](const DeviceInfo* device) {
        const bool matches = is_for_model_of(entry, *device);
        has_a_model_[device] |= matches;
        return !matches;
      });
    }
  }

  void add(const Entry& entry) {
    const Expansion expansion = expand(entry);
    if (expansion.left_out) {
      builder_.add_finding({.code = Code::cases_left_out,
                            .message = "some cases are left out: " + *expansion.left_out});
    }
    auto devices = entry.devices.empty() ? default_devices() : selected_devices(entry.devices);
    const bool is_fallback =
        entry.devices.empty() && contains(devices, DeviceKind::cpu, &DeviceInfo::kind);
    keep_models(entry, devices);
    std::set<const DeviceInfo*> covered;
    std::ranges::copy_if(
        devices, std::inserter(covered, covered.end()), [&](const DeviceInfo* device) {
          return entry.expect && !is_fallback && expectation_covers(entry, *device);
        });
    bool is_checked = false;
    const auto row_of = [&](const FlowEnds& flow, const Case& work) {
      PlannedRow row{.device = flow.device->id(), .work = work};
      if (flow.peer != nullptr) {
        row.peer = flow.peer->id();
      }
      if (covered.contains(flow.device) && (flow.peer == nullptr || covered.contains(flow.peer))) {
        row.expectations = {entry.expect.value()};
        is_checked = true;
      }
      return row;
    };
    for (const Devices& group : groups_of(devices)) {
      for (const Case& work : on_each_node(expansion.cases, *group.front())) {
        lay_out(work, group, [&](std::span<const FlowEnds> flows) {
          std::vector<PlannedRow> rows;
          std::ranges::transform(flows, std::back_inserter(rows),
                                 [&](const FlowEnds& flow) { return row_of(flow, work); });
          builder_.add_job(rows);
        });
      }
    }
    // Without any device the run fails already, and says why.
    if (entry.expect && !is_checked && (!devices.empty() || is_fallback)) {
      builder_.add_finding(expectation_without_device(entry, is_fallback));
    }
  }

  // Those that can work with each other: the working devices of each back end. One that has a
  // problem stands alone.
  static std::vector<Devices> groups_of(const Devices& devices) {
    std::vector<Devices> groups;
    for (const DeviceInfo* device : devices) {
      const auto own = std::ranges::find_if(groups, [&](const Devices& group) {
        return group.front()->backend == device->backend && !group.front()->problem &&
               !device->problem;
      });
      (own == groups.end() ? groups.emplace_back() : *own).push_back(device);
    }
    return groups;
  }

  // Where the nodes are not known, "each" stays, and the runner says why it cannot.
  [[nodiscard]] std::vector<Case> on_each_node(const std::vector<Case>& cases,
                                               const DeviceInfo& device) const {
    const auto& nodes =
        std::ranges::find(*backends_, device.backend, &Discovery::backend)->numa_nodes;
    std::vector<Case> expanded;
    for (Case work : cases) {
      if (work.numa != "each" || nodes.empty()) {
        expanded.push_back(work);
        continue;
      }
      for (const unsigned node : nodes) {
        work.numa = std::to_string(node);
        expanded.push_back(work);
      }
    }
    return expanded;
  }

  const std::vector<Discovery>* backends_;
  PlanBuilder builder_;
  Devices found_;
  // Of the devices that an entry with models chose: whether any such entry is for theirs.
  std::map<const DeviceInfo*, bool> has_a_model_;
  bool gpu_is_broken_ = false;
};

}  // namespace

std::vector<Selector> selectors_of(const Spec& spec) {
  std::vector<Selector> defaults;
  for (const Api& api : apis) {
    if (api.is_native) {
      defaults.push_back(Selector::parse(api.name));
    }
  }
  std::vector<Selector> selectors;
  for (const Entry& entry : spec.entries) {
    for (const Selector& selector : entry.devices.empty() ? defaults : entry.devices) {
      add_once(selectors, selector);
    }
  }
  return selectors;
}

Plan make_plan(const Spec& spec, const std::vector<Discovery>& backends, const BusScan& bus_scan) {
  Plan plan = Planner(spec, backends, bus_scan).plan(spec);
  for (DeviceInfo& device : plan.devices) {
    const auto& gpus = bus_scan.gpus;
    if (const auto own = std::ranges::find(gpus, device.pci, &PciGpu::address); own != gpus.end()) {
      device.facts.cards_on_bus = std::ranges::count_if(gpus, [&](const PciGpu& other) {
        return other.vendor_id == own->vendor_id && other.device_id == own->device_id;
      });
    }
  }
  return plan;
}

}  // namespace gpubench
