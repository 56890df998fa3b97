#include "dispatch/inventory.hpp"

#include <fmt/format.h>

#include <ranges>

#include "dispatch/handover.hpp"
#include "model/card.hpp"

namespace gpubench {
namespace {

// A runner that dies while it lists devices fails the run. It gets a second try, so that its API is
// still measured.
constexpr int attempts = 2;

bool has_runner(const Api& api, const RunnerOptions& runner_options) {
  std::error_code absent;
  return std::filesystem::exists(runner_options.runner_of(api.name), absent);
}

Problem problem_of(const RunnerFailure& failure) {
  if (failure.missing_library == "libOpenCL.so.1") {
    return {.code = Code::no_loader,
            .cause = "the OpenCL loader (libOpenCL.so.1) is not installed",
            .remedy = "install ocl-icd-libopencl1 (Debian, Ubuntu) or ocl-icd (RHEL)"};
  }
  Problem problem{
      .code = Code::runner_failed,
      .cause = failure.what(),
      .remedy = "check the driver, and run with --verbose to see all that the runner prints",
      .is_fault = true,
      .is_in_surroundings = failure.is_in_installation || failure.is_starved};
  if (failure.missing_library) {
    problem.remedy = "install that library, or build gpubench on this host";
  } else if (failure.is_other_version) {
    problem.remedy = "build or install both together, and check GPUBENCH_RUNNER_DIR";
  }
  return problem;
}

OnExitFailure noting_failures(Inventory& inventory) {
  return [&inventory](const RunnerClient& runner, const RunnerFailure& failure) {
    const auto known =
        std::ranges::find(inventory.backends, runner.discovery().backend, &Discovery::backend);
    // Otherwise it was only a first try, and the next runner tells how that API is.
    if (known != inventory.backends.end()) {
      known->problems.push_back(problem_of(failure));
    }
  };
}

Discovery discover(const Api& api, const RunnerOptions& runner_options, Inventory& inventory) {
  const std::string name{api.name};
  if (!has_runner(api, runner_options)) {
    return {.backend = name,
            .problems = {{.code = Code::not_built,
                          .cause = fmt::format("the {} runner is not built", name),
                          .remedy = std::string{api.how_to_build}}}};
  }
  std::optional<Problem> problem;
  for (int attempt = 0; attempt < (runner_options.gives_up_at_once ? 1 : attempts); ++attempt) {
    try {
      inventory.runner =
          hand_over(std::move(inventory.runner), name, runner_options, noting_failures(inventory));
      break;
    } catch (const RunnerFailure& failure) {
      problem = problem_of(failure);
    }
  }
  Discovery discovery =
      inventory.runner ? inventory.runner->discovery() : Discovery{.backend = name};
  if (problem) {
    discovery.problems.push_back(*problem);
  }
  return discovery;
}

// Copies what one API knows of a card to the same card in the other APIs.
void share_facts(std::vector<Discovery>& backends) {
  std::vector<DeviceInfo*> devices;
  for (Discovery& backend : backends) {
    for (DeviceInfo& device : backend.devices) {
      devices.push_back(&device);
    }
  }
  // Each later API's device fills the gaps of the first, and then takes over what that has.
  for (int pass = 0; pass < 2; ++pass) {
    for (DeviceInfo* device : devices) {
      DeviceInfo& first = **std::ranges::find_if(
          devices, [&](const DeviceInfo* other) { return is_same_card(*device, *other); });
      first.cache_bytes = device->cache_bytes =
          first.cache_bytes ? first.cache_bytes : device->cache_bytes;
      first.facts.absorb(Facts{device->facts});
      device->facts = first.facts;
    }
  }
}

}  // namespace

Inventory take_inventory(std::span<const Selector> selectors, const RunnerOptions& runner_options) {
  Inventory inventory;
  // Backwards, so that the runner that is left alive is the first to measure.
  for (const Api& api : std::views::reverse(apis)) {
    const bool is_expected = api.is_native || has_runner(api, runner_options);
    if (std::ranges::any_of(selectors, [&](const Selector& selector) {
          return selector.names(api.name) || (is_expected && selector.concerns(api));
        })) {
      Discovery discovery = discover(api, runner_options, inventory);
      inventory.backends.insert(inventory.backends.begin(), std::move(discovery));
    }
  }
  share_facts(inventory.backends);
  return inventory;
}

std::vector<Discovery> finish_inventory(Inventory inventory) {
  stop_runner(std::move(inventory.runner), noting_failures(inventory));
  return std::move(inventory.backends);
}

}  // namespace gpubench
