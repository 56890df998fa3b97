#include "dispatch/handover.hpp"

#include <fmt/format.h>
#include "model/apis.hpp"
#include "model/card.hpp"

namespace gpubench {
namespace {

bool finds_a_gpu_busy(const RunnerClient& runner) {
  return std::ranges::any_of(runner.discovery().devices, [](const DeviceInfo& device) {
    return device.problem && device.problem->code == Code::gpu_busy;
  });
}

}  // namespace

void stop_runner(std::unique_ptr<RunnerClient> runner, const OnExitFailure& on_failure) {
  try {
    if (runner) {
      runner->finish();
    }
  } catch (const RunnerFailure& failure) {
    on_failure(*runner, failure);
  }
}

// NVIDIA's driver starts in 13 ms while another process has it open, and otherwise in 110. So the
// next runner looks for devices while the previous one exits. Not so a portable model, which runs
// kernels to find them.
std::unique_ptr<RunnerClient> hand_over(std::unique_ptr<RunnerClient> previous,
                                        const std::string& backend,
                                        const RunnerOptions& runner_options,
                                        const OnExitFailure& on_failure) {
  std::unique_ptr<RunnerClient> next;
  if (previous && !is_portable_model(backend)) {
    previous->dismiss();
    try {
      next = std::make_unique<RunnerClient>(backend, runner_options);
    } catch (const RunnerFailure&) {
      stop_runner(std::move(previous), on_failure);
      throw;
    }
  }
  stop_runner(std::move(previous), on_failure);
  // In exclusive mode, the previous runner is enough to make a GPU look busy.
  if (next && !finds_a_gpu_busy(*next)) {
    return next;
  }
  stop_runner(std::move(next), on_failure);
  return std::make_unique<RunnerClient>(backend, runner_options);
}

std::size_t find_again(const DeviceInfo& device, const Discovery& discovery) {
  const std::size_t old_place = device.index;
  const auto is_alike = [&](const DeviceInfo& candidate, CardMatch least) {
    return candidate.name == device.name && match_cards(device, candidate) >= least;
  };
  const auto& devices = discovery.devices;
  const bool kept_its_place =
      old_place < devices.size() && is_alike(devices[old_place], CardMatch::unknown);
  // A CPU cannot be mistaken for another.
  const CardMatch proof =
      device.kind == DeviceKind::cpu ? CardMatch::unknown : CardMatch::same_address;
  const auto found = std::ranges::find_if(devices, [&](const DeviceInfo& candidate) {
    return kept_its_place ? candidate.index == old_place : is_alike(candidate, proof);
  });
  if (found == devices.end()) {
    throw RunnerFailure(fmt::format("{} has vanished since the run began: {}", device.id(),
                                    discovery.reason().value_or("look for GPU errors in dmesg")));
  }
  if (found->problem) {
    throw RunnerFailure(fmt::format("{}: {}", device.id(), found->problem->message()));
  }
  return found->index;
}

}  // namespace gpubench
