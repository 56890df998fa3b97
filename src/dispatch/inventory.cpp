#include "dispatch/inventory.hpp"

#include <fmt/format.h>

#include <map>

namespace gpubench {
namespace {

// A runner that dies once fails the run, but need not cost its API's results.
constexpr int attempts = 2;

bool has_runner(const Api& api, const RunnerOptions& runner_options) {
  std::error_code absent;
  return std::filesystem::exists(runner_options.runner_of(api.name), absent);
}

Problem problem_of(const RunnerFailure& failure) {
  const std::string cause = failure.what();
  // The dynamic linker's words, when a build has moved to a host without the OpenCL loader.
  if (cause.find("libOpenCL.so.1: cannot open shared object file") != std::string::npos) {
    return {.code = "no_loader",
            .cause = "the OpenCL loader (libOpenCL.so.1) is not installed",
            .remedy = "install ocl-icd-libopencl1"};
  }
  Problem problem{
      .code = std::string{runner_failed_code},
      .cause = cause,
      .remedy = "check the driver, and run with --verbose to see all that the runner prints",
      .is_fault = true};
  if (cause.find("error while loading shared libraries") != std::string::npos) {
    problem.remedy = "install that library, or build gpubench on this host";
  } else if (cause.find(protocol::other_version_words) != std::string::npos) {
    problem.remedy = "build or install both together, and check GPUBENCH_RUNNER_DIR";
  }
  return problem;
}

// Lets the runner of the last discovery exit, since a card must never have two.
void retire_runner(Inventory& inventory) {
  if (const auto runner = std::move(inventory.runner)) {
    try {
      runner->finish();
    } catch (const RunnerFailure& failure) {
      std::ranges::find(inventory.backends, runner->discovery().backend, &Discovery::backend)
          ->problems.push_back(problem_of(failure));
    }
  }
}

Discovery discover(const Api& api, const RunnerOptions& runner_options, Inventory& inventory) {
  const std::string name{api.name};
  if (!has_runner(api, runner_options)) {
    return {.backend = name,
            .problems = {{.code = "not_built",
                          .cause = fmt::format("the {} runner is not built", name),
                          .remedy = std::string{api.how_to_build}}}};
  }
  retire_runner(inventory);
  std::optional<Problem> problem;
  for (int attempt = 0; attempt < attempts && !inventory.runner; ++attempt) {
    try {
      inventory.runner = std::make_unique<RunnerClient>(name, runner_options);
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

// What one API tells of a card holds for it in the others.
void share_facts(std::vector<Discovery>& backends) {
  std::map<std::string, DeviceInfo> cards;
  // The first pass gathers, and the second hands out.
  for (int pass = 0; pass < 2; ++pass) {
    for (Discovery& backend : backends) {
      for (DeviceInfo& device : backend.devices) {
        DeviceInfo& card = cards[device.card()];
        card.cache_bytes = device.cache_bytes =
            card.cache_bytes ? card.cache_bytes : device.cache_bytes;
        card.facts.absorb(device.facts);
        device.facts = card.facts;
      }
    }
  }
}

}  // namespace

Inventory take_inventory(std::span<const Selector> selectors, const RunnerOptions& runner_options) {
  Inventory inventory;
  for (const Api& api : apis) {
    const bool is_expected = api.is_default || has_runner(api, runner_options);
    if (std::ranges::any_of(selectors, [&](const Selector& selector) {
          return selector.names(api.name) || (is_expected && selector.concerns(api));
        })) {
      Discovery discovery = discover(api, runner_options, inventory);
      inventory.backends.push_back(std::move(discovery));
    }
  }
  share_facts(inventory.backends);
  return inventory;
}

std::vector<Discovery> finish_inventory(Inventory inventory) {
  retire_runner(inventory);
  return std::move(inventory.backends);
}

}  // namespace gpubench
