#include "dispatch/plan.hpp"

#include <fmt/format.h>

#include <iterator>
#include <map>

#include "dispatch/runner_client.hpp"

namespace gpubench {
namespace {

bool has_error(std::span<const Finding> findings) {
  return std::ranges::find(findings, Severity::error, &Finding::severity) != findings.end();
}

Finding finding_of(const Problem& problem, const std::string& subject) {
  return {.code = problem.code,
          .severity = problem.is_fault ? Severity::error : Severity::info,
          .message = fmt::format("{}: {}", subject, problem.message())};
}

class Planner {
 public:
  Planner(const Spec& spec, std::vector<Discovery> backends, const Census& census)
      : record_{.backends = std::move(backends)} {
    for (const Discovery& backend : record_.backends) {
      found_.insert(found_.end(), backend.devices.begin(), backend.devices.end());
      for (const Problem& problem : backend.problems) {
        record_.findings.push_back(finding_of(problem, backend.backend));
        gpu_is_broken_ |= problem.is_fault && problem.code != runner_failed_code;
      }
    }
    if (std::ranges::any_of(selectors_of(spec), &Selector::wants_every_gpu)) {
      const auto unreached = find_unreached_gpus(census, record_.backends);
      record_.findings.insert(record_.findings.end(), unreached.begin(), unreached.end());
      gpu_is_broken_ |= has_error(unreached);
    }
  }

  Record plan(const Spec& spec) && {
    for (const Entry& entry : spec.entries) {
      add(entry);
    }
    for (const DeviceInfo& device : found_) {
      if (rows_by_device_.contains(device.id())) {
        adopt(device, rows_by_device_.at(device.id()).results);
      }
    }
    return std::move(record_);
  }

 private:
  struct Rows {
    std::vector<Result> results;
    std::map<std::string, std::size_t> index_by_case;
  };

  void note_once(Finding finding) {
    if (std::ranges::find(record_.findings, finding.message, &Finding::message) ==
        record_.findings.end()) {
      record_.findings.push_back(std::move(finding));
    }
  }

  std::vector<DeviceInfo> default_devices() {
    const auto of_kind = [&](DeviceKind kind) {
      std::vector<DeviceInfo> devices;
      std::ranges::copy_if(found_, std::back_inserter(devices), [&](const DeviceInfo& device) {
        return device.kind == kind &&
               std::ranges::find(apis, device.backend, &Api::name)->is_default;
      });
      return devices;
    };
    // The CPU is no stand-in for a GPU that ought to be there.
    if (auto gpus = of_kind(DeviceKind::gpu); !gpus.empty() || gpu_is_broken_) {
      return gpus;
    }
    note_once(
        {.code = "cpu_fallback",
         .severity = Severity::info,
         .message = "no GPU was found, so the CPU is measured; --device gpu makes that an error"});
    return of_kind(DeviceKind::cpu);
  }

  std::vector<DeviceInfo> selected_devices(std::span<const Selector> selectors) {
    std::vector<DeviceInfo> devices;
    for (const Selector& selector : selectors) {
      const std::size_t before = devices.size();
      std::ranges::copy_if(found_, std::back_inserter(devices),
                           [&](const DeviceInfo& device) { return selector.matches(device); });
      if (devices.size() == before) {
        note_once({.code = "no_such_device",
                   .severity = Severity::error,
                   .message = fmt::format("no device matches \"{}\"; gpubench list devices shows "
                                          "what there is",
                                          selector.text())});
      }
    }
    return devices;
  }

  void add(const Entry& entry) {
    const Expansion expansion = expand(entry);
    if (expansion.left_out) {
      note_once({.code = "size_left_out",
                 .severity = Severity::info,
                 .message = "some sizes are left out: " + *expansion.left_out});
    }
    for (const DeviceInfo& device :
         entry.devices.empty() ? default_devices() : selected_devices(entry.devices)) {
      for (const Case& work : expansion.cases) {
        Rows& rows = rows_by_device_[device.id()];
        const auto [known, is_new] =
            rows.index_by_case.emplace(case_name(work), rows.results.size());
        if (is_new) {
          rows.results.push_back({.device = device.id(), .work = work});
        }
        auto& expectations = rows.results[known->second].expectations;
        if (entry.expect && !contains(expectations, *entry.expect)) {
          expectations.push_back(*entry.expect);
        }
      }
    }
  }

  void adopt(const DeviceInfo& device, std::vector<Result>& results) {
    record_.devices.push_back(device);
    if (device.problem) {
      record_.findings.push_back(finding_of(*device.problem, device.id()));
      record_.findings.back().device = device.id();
      for (Result& result : results) {
        result.status = device.problem->is_fault ? Status::failed : Status::unsupported;
        result.reason = device.problem->message();
      }
    }
    std::ranges::move(results, std::back_inserter(record_.results));
  }

  Record record_;
  std::vector<DeviceInfo> found_;
  std::map<std::string, Rows> rows_by_device_;
  bool gpu_is_broken_ = false;
};

}  // namespace

std::vector<Selector> selectors_of(const Spec& spec) {
  std::vector<Selector> defaults;
  for (const Api& api : apis) {
    if (api.is_default) {
      defaults.push_back(Selector::parse(api.name));
    }
  }
  std::vector<Selector> selectors;
  for (const Entry& entry : spec.entries) {
    for (const Selector& selector : entry.devices.empty() ? defaults : entry.devices) {
      if (!contains(selectors, selector)) {
        selectors.push_back(selector);
      }
    }
  }
  return selectors;
}

Record make_plan(const Spec& spec, std::vector<Discovery> backends, const Census& census) {
  return Planner(spec, std::move(backends), census).plan(spec);
}

}  // namespace gpubench
