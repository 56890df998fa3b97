#include "dispatch/inventory.hpp"

#include <fmt/format.h>

#include <map>

namespace gpubench {
namespace {

// A runner that dies once fails the run, but need not cost its API's results.
constexpr int attempts = 2;

bool has_runner(const Api& api, const Supervision& supervision) {
  std::error_code absent;
  return std::filesystem::exists(supervision.runner_of(api.name), absent);
}

Problem problem_of(const RunnerFailure& failure) {
  const std::string cause = failure.what();
  // The dynamic linker's words, when a build has moved to a host without the OpenCL loader.
  if (cause.find("libOpenCL.so.1: cannot open shared object file") != std::string::npos) {
    return {.code = "no_loader",
            .cause = "the OpenCL loader (libOpenCL.so.1) is not installed",
            .remedy = "install ocl-icd-libopencl1"};
  }
  return {.code = std::string{runner_failed_code},
          .cause = cause,
          .remedy = "check the driver, and run with --verbose to see all that the runner prints",
          .is_fault = true};
}

Discovery discover(const Api& api, const Supervision& supervision) {
  const std::string name{api.name};
  if (!has_runner(api, supervision)) {
    return {.backend = name,
            .problems = {{.code = "not_built",
                          .cause = fmt::format("the {} runner is not built", name),
                          .remedy = std::string{api.how_to_build}}}};
  }
  std::optional<Discovery> found;
  std::optional<Problem> problem;
  for (int attempt = 0; attempt < attempts && !found; ++attempt) {
    try {
      RunnerClient runner(name, supervision);
      found = runner.discovery();
      runner.finish();
    } catch (const RunnerFailure& failure) {
      problem = problem_of(failure);
    }
  }
  Discovery discovery = found.value_or(Discovery{.backend = name});
  if (problem) {
    discovery.problems.push_back(*problem);
  }
  return discovery;
}

// OpenCL does not tell a GPU's last-level cache; CUDA does, for the same card.
void share_cache_sizes(std::vector<Discovery>& backends) {
  std::map<std::string, std::uint64_t> cache_by_uuid;
  for (Discovery& backend : backends) {
    for (DeviceInfo& device : backend.devices) {
      if (device.uuid && device.cache_bytes) {
        cache_by_uuid.emplace(*device.uuid, *device.cache_bytes);
      } else if (device.uuid && cache_by_uuid.contains(*device.uuid)) {
        device.cache_bytes = cache_by_uuid.at(*device.uuid);
      }
    }
  }
}

}  // namespace

std::vector<Discovery> take_inventory(std::span<const Selector> selectors,
                                      const Supervision& supervision) {
  std::vector<Discovery> backends;
  for (const Api& api : apis) {
    const bool is_expected = api.is_default || has_runner(api, supervision);
    if (std::ranges::any_of(selectors, [&](const Selector& selector) {
          return selector.names(api) || (is_expected && selector.concerns(api));
        })) {
      backends.push_back(discover(api, supervision));
    }
  }
  share_cache_sizes(backends);
  return backends;
}

}  // namespace gpubench
