#pragma once

#include "dispatch/runner_client.hpp"

namespace gpubench {

using OnExitFailure = std::function<void(const RunnerClient& runner, const RunnerFailure& failure)>;

// Lets the runner, which may be null, exit. `on_failure` is told if it does not go quietly.
void stop_runner(std::unique_ptr<RunnerClient> runner, const OnExitFailure& on_failure);

// Stops one runner and starts another. When this returns or throws, the first has gone, so no card
// ever has two users.
std::unique_ptr<RunnerClient> hand_over(std::unique_ptr<RunnerClient> previous,
                                        const std::string& backend,
                                        const RunnerOptions& runner_options,
                                        const OnExitFailure& on_failure);

// The device's number in a new runner's list. When a card vanishes the later ones move up, and
// their figures must not go under its name. Throws RunnerFailure.
std::size_t find_again(const DeviceInfo& device, const Discovery& discovery);

}  // namespace gpubench
