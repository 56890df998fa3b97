#include "dispatch/rounds.hpp"

#include <fmt/format.h>

#include <utility>

#include "dispatch/estimate.hpp"
#include "dispatch/failure_tally.hpp"
#include "model/limits.hpp"

namespace gpubench {
namespace {

bool is_same_card(const DeviceInfo& one, const DeviceInfo& other) {
  return one.uuid == other.uuid && one.pci == other.pci && one.name == other.name;
}

// When a card vanishes the later ones move up, and their figures must not go under its name.
std::size_t find_again(const DeviceInfo& device, const Discovery& discovery) {
  const auto& devices = discovery.devices;
  const std::size_t place = device.runner_index.value_or(device.index);
  const bool kept_its_place = place < devices.size() && is_same_card(device, devices[place]);
  const auto found = std::ranges::find_if(devices, [&](const DeviceInfo& candidate) {
    return kept_its_place ? candidate.index == place
                          : (device.uuid || device.pci) && is_same_card(device, candidate);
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

class Rounds {
 public:
  Rounds(Record& record, unsigned rounds, const RunnerOptions& runner_options,
         const RoundsObserver& observer)
      : record_(&record), rounds_(rounds), runner_options_(&runner_options), observer_(&observer) {
    for (Job& job : jobs_of(record)) {
      const double estimate = estimated_seconds(job.work(), job.devices.front()->kind) *
                              static_cast<double>(job.results.size());
      tasks_.push_back({.job = std::move(job), .estimate = estimate, .rounds_left = rounds});
      seconds_to_do_ += estimate * rounds;
    }
  }

  void run(std::unique_ptr<RunnerClient> fresh_runner) {
    runner_ = std::move(fresh_runner);
    for (unsigned round = 1; round <= rounds_; ++round) {
      for (Task& task : tasks_) {
        if (task.rounds_left > 0) {
          step(task, round);
        }
      }
      retire_runner();
    }
  }

 private:
  struct Task {
    Job job;
    double estimate = 0;
    unsigned rounds_left = 0;
  };

  void step(Task& task, unsigned round) {
    const Job& job = task.job;
    if (runner_ && runner_->discovery().backend != job.backend()) {
      retire_runner();
    }
    observer_->on_step({.round = round,
                        .result = job.results.front(),
                        .seconds_done = seconds_done_,
                        .seconds_to_do = seconds_to_do_});
    std::vector<Outcome> outcomes = attempt(job);
    const bool breaks_runner = std::ranges::any_of(outcomes, &Outcome::breaks_runner);
    check_against_cards(job, outcomes);
    seconds_done_ += task.estimate;
    seconds_to_do_ -= task.estimate;
    --task.rounds_left;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      store(task, *job.results[i], outcomes[i]);
      observer_->on_result(*job.results[i]);
    }

    if (breaks_runner) {
      runner_.reset();
      if (const auto lost = tally_.count_failure(job)) {
        give_up(*lost);
      }
    } else if (outcomes.front().status == Status::ok || outcomes.front().status == Status::failed) {
      tally_.count_success(job);
    }
  }

  std::vector<Outcome> attempt(const Job& job) {
    try {
      if (!runner_) {
        runner_ = std::make_unique<RunnerClient>(job.backend(), *runner_options_);
      }
      std::vector<std::size_t> indices;
      indices.reserve(job.devices.size());
      for (const DeviceInfo* device : job.devices) {
        indices.push_back(find_again(*device, runner_->discovery()));
      }
      return runner_->measure(indices, job.work());
    } catch (const RunnerFailure& failure) {
      return {job.results.size(), Outcome{.status = Status::failed, .reason = failure.what()}};
    }
  }

  // Records what was read of the cards, and fails the figures that they cannot have given.
  void check_against_cards(const Job& job, std::vector<Outcome>& outcomes) {
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      if (outcomes[i].status != Status::ok) {
        continue;
      }
      // First, since a card may show what it can do only under load.
      record_->absorb(job.devices[i]->id(), outcomes[i].under_load);
      if (auto reason = why_impossible(outcomes[i], job.work(), *job.devices[i])) {
        outcomes[i] = {.status = Status::failed, .reason = std::move(*reason)};
        for (Outcome& each : outcomes) {
          each.extras.together_gb_per_s.reset();
        }
      }
    }
  }

  // A failure in any round voids the case. One that merely cannot go on keeps its earlier rounds.
  void store(Task& task, Result& result, const Outcome& outcome) {
    if (outcome.status == Status::ok) {
      result.rounds.push_back(outcome.samples);
      result.extras_of_rounds.push_back(outcome.extras);
      note_placement(result, outcome);
    } else {
      close(task);
      if (outcome.status != Status::failed && !result.rounds.empty()) {
        record_->findings.push_back(
            {.code = "rounds_missing",
             .severity = Severity::warning,
             .device = result.device,
             .case_name = case_name(result.work),
             .message = fmt::format("{} has only {} of {} rounds: {}", result.title(),
                                    result.rounds.size(), rounds_, outcome.reason)});
        return;
      }
      result.rounds.clear();
      result.extras_of_rounds.clear();
    }
    result.status = outcome.status;
    result.reason = outcome.reason;
    result.verified = outcome.verified;
  }

  void note_placement(const Result& result, const Outcome& outcome) {
    if (outcome.placement_note) {
      record_->note_once({.code = "placement",
                          .severity = Severity::info,
                          .device = result.device,
                          .message = fmt::format("{}, numa={}: {}", result.device, result.work.numa,
                                                 *outcome.placement_note)});
    }
  }

  void close(Task& task) { seconds_to_do_ -= task.estimate * std::exchange(task.rounds_left, 0); }

  void give_up(const FailureTally::GiveUp& lost) {
    const std::string reason = lost.reason();
    const auto& suspects = lost.devices;
    record_->findings.push_back(
        {.code = "device_given_up",
         .severity = Severity::error,
         .device = suspects.size() == 1 ? std::optional{*suspects.begin()} : std::nullopt,
         .message = reason + "; look for GPU errors in dmesg"});
    for (Task& task : tasks_) {
      if (task.rounds_left == 0 || !lost.covers(task.job)) {
        continue;
      }
      close(task);
      for (Result* result : task.job.results) {
        const bool is_to_blame = result->peer || suspects.contains(result->device);
        if (result->rounds.empty()) {
          store(task, *result,
                {.status = is_to_blame ? Status::failed : Status::skipped, .reason = reason});
        }
      }
    }
  }

  void retire_runner() {
    try {
      if (runner_) {
        runner_->finish();
      }
    } catch (const RunnerFailure& failure) {
      record_->findings.push_back({.code = std::string{runner_failed_code},
                                   .severity = Severity::error,
                                   .message = failure.what()});
    }
    runner_.reset();
  }

  Record* record_;
  unsigned rounds_;
  const RunnerOptions* runner_options_;
  const RoundsObserver* observer_;
  std::vector<Task> tasks_;
  std::unique_ptr<RunnerClient> runner_;
  FailureTally tally_;
  double seconds_done_ = 0;
  double seconds_to_do_ = 0;
};

}  // namespace

void run_rounds(Record& record, unsigned rounds, std::unique_ptr<RunnerClient> fresh_runner,
                const RunnerOptions& runner_options, const RoundsObserver& observer) {
  Rounds(record, rounds, runner_options, observer).run(std::move(fresh_runner));
}

}  // namespace gpubench
