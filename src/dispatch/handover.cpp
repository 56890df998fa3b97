#include "dispatch/handover.hpp"

#include "model/apis.hpp"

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

}  // namespace gpubench
