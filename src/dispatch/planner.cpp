#include "dispatch/planner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>
#include <map>

#include "dispatch/report_size.hpp"
#include "dispatch/runner_client.hpp"

namespace gpubench {
namespace {

bool has_error(std::span<const Finding> findings) {
  return contains(findings, Severity::error, &Finding::severity);
}

Finding finding_of(const Problem& problem, const std::string& subject) {
  return {.code = problem.code,
          .severity = problem.is_fault ? Severity::error : Severity::info,
          .message = fmt::format("{}: {}", subject, problem.message())};
}

void settle(Result& result, Status status, std::string reason) {
  result.status = status;
  result.reason = std::move(reason);
  result.is_settled = true;
}

// Work without a peer, or without a device that could be one, has one row with none.
std::vector<std::optional<std::string>> peers_of(const Case& work, const DeviceInfo& device,
                                                 std::span<const DeviceInfo> chosen) {
  std::vector<std::optional<std::string>> peers;
  for (const DeviceInfo& other : chosen) {
    if (has_peer(work) && other.backend == device.backend && other.index != device.index &&
        !other.problem && !device.problem) {
      peers.emplace_back(other.id());
    }
  }
  if (peers.empty()) {
    peers.emplace_back();
  }
  return peers;
}

// A bar that is set for "gpu" is the card's, and must not fail because a model has been built.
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
  return {.code = std::string{expect_unmet_code},
          .severity = Severity::error,
          .message = fmt::format("the expectation of {} holds on no chosen device: {}",
                                 name_of(entry.benchmark), why)};
}

// Nor must a run fail on a model that it did not ask for, which a site's variables can upset.
bool is_unasked_model(const std::string& backend, const Spec& spec) {
  return is_portable_model(backend) && !includes_models_spec(spec.name) &&
         std::ranges::none_of(selectors_of(spec),
                              [&](const Selector& selector) { return selector.names(backend); });
}

class Planner {
 public:
  Planner(const Spec& spec, std::vector<Discovery> backends, const BusScan& bus_scan)
      : record_{.backends = std::move(backends)}, report_size_(spec.rounds) {
    for (const Discovery& backend : record_.backends) {
      found_.insert(found_.end(), backend.devices.begin(), backend.devices.end());
      for (const Problem& problem : backend.problems) {
        record_.findings.push_back(finding_of(problem, backend.backend));
        if (problem.is_fault && is_unasked_model(backend.backend, spec)) {
          record_.findings.back().severity = Severity::warning;
        } else {
          gpu_is_broken_ |= problem.is_fault && problem.code != runner_failed_code;
        }
      }
    }
    const auto unreached = find_unreached_gpus(bus_scan, record_.backends, selectors_of(spec));
    record_.findings.insert(record_.findings.end(), unreached.begin(), unreached.end());
    gpu_is_broken_ |= has_error(unreached);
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
    skip_work_that_lacks_company();
    return std::move(record_);
  }

 private:
  struct Rows {
    std::vector<Result> results;
    std::map<std::string, std::size_t> index_by_title;
  };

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
    record_.note_once(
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
        record_.note_once(
            {.code = "no_such_device",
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
      record_.note_once({.code = "cases_left_out",
                         .severity = Severity::info,
                         .message = "some cases are left out: " + *expansion.left_out});
    }
    const auto devices =
        entry.devices.empty() ? default_devices() : selected_devices(entry.devices);
    const bool is_fallback =
        entry.devices.empty() && contains(devices, DeviceKind::cpu, &DeviceInfo::kind);
    std::set<std::string> covered;
    for (const DeviceInfo& device : devices) {
      if (entry.expect && !is_fallback && expectation_covers(entry, device)) {
        covered.insert(device.id());
      }
    }
    bool is_checked = false;
    for (const DeviceInfo& device : devices) {
      for (const Case& work : on_each_node(expansion.cases, device)) {
        if (work.together) {
          join_company(work, device, devices);
        }
        for (const auto& peer : peers_of(work, device, devices)) {
          const bool holds =
              covered.contains(device.id()) && covered.contains(peer.value_or(device.id()));
          add_row({.device = device.id(), .peer = peer, .work = work},
                  holds ? entry.expect : std::nullopt);
          is_checked |= holds;
        }
      }
    }
    // Without any device the run fails already, and says why.
    if (entry.expect && !is_checked && !devices.empty()) {
      record_.note_once(expectation_without_device(entry, is_fallback));
    }
  }

  // Where the nodes are not known, "each" stays, and the runner says why it cannot.
  [[nodiscard]] std::vector<Case> on_each_node(const std::vector<Case>& cases,
                                               const DeviceInfo& device) const {
    const auto& nodes =
        std::ranges::find(record_.backends, device.backend, &Discovery::backend)->numa_nodes;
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

  void add_row(const Result& result, const std::optional<Expectation>& expect) {
    Rows& rows = rows_by_device_[result.device];
    const auto [known, is_new] = rows.index_by_title.emplace(result.title(), rows.results.size());
    if (is_new) {
      report_size_.add_row();
      rows.results.push_back(result);
    }
    auto& expectations = rows.results[known->second].expectations;
    if (expect && !contains(expectations, *expect)) {
      report_size_.add_expectation();
      expectations.push_back(*expect);
    }
  }

  // Entries with different devices work apart. A device has one row for a case, so entries that
  // share a device become one company.
  void join_company(const Case& work, const DeviceInfo& device,
                    std::span<const DeviceInfo> chosen) {
    auto& company_of = companies_by_case_[case_name(work)];
    std::set<std::string> company;
    for (const DeviceInfo& other : chosen) {
      if (other.backend == device.backend && !other.problem) {
        company.insert(other.id());
        company.insert(company_of[other.id()].begin(), company_of[other.id()].end());
      }
    }
    for (const std::string& member : company) {
      company_of[member] = company;
    }
  }

  void skip_work_that_lacks_company() {
    for (Result& result : record_.results) {
      if (result.work.together) {
        result.together_devices = companies_by_case_[case_name(result.work)][result.device];
      }
      if (result.lacks_second_device() && !result.is_settled) {
        settle(result, Status::skipped, "needs a second device of the same back end");
      }
    }
  }

  void adopt(const DeviceInfo& device, std::vector<Result>& results) {
    record_.devices.push_back(device);
    if (device.problem) {
      record_.findings.push_back(finding_of(*device.problem, device.id()));
      record_.findings.back().device = device.id();
      for (Result& result : results) {
        settle(result, device.problem->is_fault ? Status::failed : Status::unsupported,
               device.problem->message());
      }
    }
    std::ranges::move(results, std::back_inserter(record_.results));
  }

  Record record_;
  ReportSize report_size_;
  std::vector<DeviceInfo> found_;
  std::map<std::string, Rows> rows_by_device_;
  std::map<std::string, std::map<std::string, std::set<std::string>>> companies_by_case_;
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

Record make_plan(const Spec& spec, std::vector<Discovery> backends, const BusScan& bus_scan) {
  return Planner(spec, std::move(backends), bus_scan).plan(spec);
}

}  // namespace gpubench
