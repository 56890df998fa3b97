#include "dispatch/runners.hpp"

#include <fmt/format.h>

#include <utility>

#include "model/card.hpp"

namespace gpubench {
namespace {

// The ranks of a collective give up sooner than a runner is given up. So the one that has hung is
// the only one that does not answer.
constexpr double collective_share_of_timeout = 0.7;

}  // namespace

Runners::Runners(std::unique_ptr<RunnerClient> fresh_runner, const RunnerOptions& runner_options,
                 RunLog& log, std::function<Outlook(const std::string& backend)> outlook_of)
    : runner_options_(&runner_options),
      log_(&log),
      plan_(&log.last_plan()),
      outlook_of_(std::move(outlook_of)),
      runner_(std::move(fresh_runner)) {}

std::vector<Outcome> Runners::measure(const PlannedJob& planned) {
  Job job = planned.job;
  std::vector<Facts> readings(job.devices.size());
  try {
    provide(planned.backend);
    job.devices = numbers_of(planned.device_ids);
    return runner_->measure(request_for(job), planned.device_ids, readings);
  } catch (const RunnerFailure& failure) {
    lose_runner(failure);
    if (failure.is_starved) {
      // An error even if a later round succeeds, since the card may have hung all the same.
      log_->append(Finding{.code = Code::cpu_starved, .message = failure.what()});
    }
    std::vector<Outcome> outcomes;
    outcomes.reserve(job.flows.size());
    for (const Flow& flow : job.flows) {
      outcomes.push_back({.status = failure.is_starved ? Status::skipped : Status::failed,
                          .reason = failure.what(),
                          .is_starved = failure.is_starved,
                          .under_load = readings[flow.device]});
    }
    return outcomes;
  }
}

std::optional<std::vector<Outcome>> Runners::measure_in_parallel(
    std::span<const PlannedJob* const> jobs) {
  try {
    provide(jobs.front()->backend);
  } catch (const RunnerFailure& failure) {
    lose_runner(failure);
    log_failure(failure, failure.what());
    return std::nullopt;
  }
  Job job{.is_independent = true};
  std::vector<std::string> device_ids;
  for (const PlannedJob* planned : jobs) {
    job.flows.push_back({.device = device_ids.size(), .work = planned->job.flows.front().work});
    device_ids.push_back(planned->device_ids.front());
  }
  return try_on_several(job, device_ids);
}

protocol::Readiness Runners::prepare(const std::string& backend,
                                     protocol::Preparation preparation) {
  try {
    provide(backend);
    return runner_->prepare(preparation);
  } catch (const RunnerFailure& failure) {
    lose_runner(failure);
    log_failure(failure, failure.what());
    return {.refusal = failure.what()};
  }
}

void Runners::end_round() {
  log_errors();
  is_used_up_ = true;
}

void Runners::kill() {
  // After an error of the device, the counters and Xid events often tell its cause.
  log_errors();
  runner_.reset();
}

void Runners::lose_runner(const RunnerFailure& failure) {
  runner_.reset();
  if (failure.is_in_installation) {
    throw std::runtime_error(
        fmt::format("gpubench was moved or replaced during the run, and no device is to blame: {}; "
                    "run it again",
                    failure.what()));
  }
}

// Of the cards that the runner has loaded, if it can read any.
void Runners::log_errors() {
  if (!runner_ || is_used_up_ || !outlook_) {
    return;
  }
  std::vector<std::string> ids;
  std::vector<std::size_t> numbers;
  for (const std::string& id : outlook_->device_ids) {
    const auto& devices = runner_->discovery().devices;
    const auto found = std::ranges::find_if(devices, [&](const DeviceInfo& device) {
      return match_cards(device, plan_->device(id)) >= CardMatch::same_address;
    });
    if (found != devices.end() && found->facts.error_totals) {
      ids.push_back(id);
      numbers.push_back(found->index);
    }
  }
  try {
    const auto errors = ids.empty() ? std::vector<Facts>{} : runner_->read_errors(numbers);
    for (std::size_t i = 0; i < errors.size(); ++i) {
      log_->append(CardReading{.device = ids[i], .facts = errors[i]});
    }
  } catch (const RunnerFailure& failure) {
    lose_runner(failure);
    log_failure(failure, failure.what());
  }
}

void Runners::finish() {
  stop_runner(std::move(runner_), logging_failures());
}

OnExitFailure Runners::logging_failures() {
  return [this](const RunnerClient& /*runner*/, const RunnerFailure& failure) {
    log_failure(failure, failure.what());
  };
}

void Runners::provide(const std::string& backend) {
  const auto needs_another = [&] {
    return !runner_ || is_used_up_ || runner_->discovery().backend != backend;
  };
  // Twice if opening all devices at once brings the first down.
  while (needs_another() || !outlook_) {
    if (needs_another()) {
      log_errors();
      is_used_up_ = false;
      runner_ = hand_over(std::move(runner_), backend, *runner_options_, logging_failures());
    }
    outlook_ = outlook_of_(backend);
    if (outlook_->device_ids.size() > 1) {
      try_on_several({}, outlook_->device_ids);
    }
  }
}

std::optional<std::vector<Outcome>> Runners::try_on_several(
    Job job, const std::vector<std::string>& device_ids) {
  if (goes_one_by_one_) {
    return std::nullopt;
  }
  try {
    job.devices = numbers_of(device_ids);
  } catch (const RunnerFailure&) {
    // The jobs of the card that is missing will say so.
    return std::nullopt;
  }
  try {
    std::vector<Facts> readings(device_ids.size());
    auto outcomes = runner_->measure(request_for(job), device_ids, readings);
    // One card's error can stick to the process, and fail the others' calls too.
    if (std::ranges::count_if(outcomes, &Outcome::breaks_runner) > 1) {
      throw RunnerFailure(fmt::format(
          "the {} runner failed on several devices at once: {}", runner_->discovery().backend,
          std::ranges::find_if(outcomes, &Outcome::breaks_runner)->reason));
    }
    return outcomes;
  } catch (const RunnerFailure& failure) {
    lose_runner(failure);
    log_failure(failure,
                fmt::format("{}; its devices are now taken one at a time", failure.what()));
    goes_one_by_one_ = true;
    return std::nullopt;
  }
}

std::vector<std::size_t> Runners::numbers_of(std::span<const std::string> device_ids) const {
  std::vector<std::size_t> numbers;
  for (const std::string& id : device_ids) {
    numbers.push_back(find_again(plan_->device(id), runner_->discovery()));
  }
  return numbers;
}

protocol::Request Runners::request_for(Job job) const {
  return {
      .job = std::move(job),
      .batch_seconds = plan_->batch_seconds,
      .most_pinned_bytes = outlook_.value().most_pinned_bytes,
      .collective_timeout_seconds = collective_share_of_timeout * runner_options_->timeout_seconds};
}

void Runners::log_failure(const RunnerFailure& failure, std::string message) {
  log_->append(Finding{.code = failure.is_starved ? Code::cpu_starved : Code::runner_failed,
                       .message = std::move(message)});
}

}  // namespace gpubench
