#include "dispatch/rounds.hpp"

#include <fmt/format.h>

#include <utility>

#include "dispatch/estimate.hpp"
#include "dispatch/failure_tally.hpp"
#include "model/limits.hpp"

namespace gpubench {
namespace {

// The device's number in a new runner's list. When a card vanishes the later ones move up, and
// their figures must not go under its name.
std::size_t find_again(const DeviceInfo& device, std::size_t old_place,
                       const Discovery& discovery) {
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

class Rounds {
 public:
  Rounds(std::span<const PlannedJob> jobs, RunLog& log, const RunnerOptions& runner_options,
         const RoundsObserver& observer)
      : plan_(&log.last_plan()),
        log_(&log),
        runner_options_(&runner_options),
        observer_(&observer) {
    for (const PlannedJob& job : jobs) {
      tasks_.push_back({.planned = &job,
                        .estimate = estimated_seconds(*plan_, job),
                        .rounds_left = plan_->rounds});
      seconds_to_do_ += tasks_.back().estimate * plan_->rounds;
    }
  }

  void run(std::unique_ptr<RunnerClient> fresh_runner) {
    runner_ = std::move(fresh_runner);
    for (unsigned round = 1; round <= plan_->rounds; ++round) {
      for (Task& task : tasks_) {
        if (task.rounds_left > 0) {
          step(task, round);
        }
      }
      stop_runner();
    }
  }

 private:
  struct Task {
    const PlannedJob* planned = nullptr;
    double estimate = 0;
    unsigned rounds_left = 0;
  };

  void step(Task& task, unsigned round) {
    const PlannedJob& planned = *task.planned;
    if (runner_ && runner_->discovery().backend != planned.backend) {
      stop_runner();
    }
    observer_->on_step({.round = round,
                        .rounds = plan_->rounds,
                        .row = &plan_->rows[planned.rows.front()],
                        .seconds_done = seconds_done_,
                        .seconds_to_do = seconds_to_do_});
    std::vector<Outcome> outcomes = measure(planned);
    const bool breaks_runner = std::ranges::any_of(outcomes, &Outcome::breaks_runner);
    fail_impossible_figures(planned, outcomes);
    seconds_done_ += task.estimate;
    seconds_to_do_ -= task.estimate;
    --task.rounds_left;
    for (std::size_t flow = 0; flow < outcomes.size(); ++flow) {
      if (outcomes[flow].status != Status::ok) {
        drop(task);
      }
      log_->append(RowOutcome{.row = planned.rows[flow], .outcome = outcomes[flow]});
      observer_->on_result(log_->result_of(planned.rows[flow]));
    }

    if (breaks_runner) {
      runner_.reset();
      if (const auto decision = tally_.count_failure(planned)) {
        give_up(*decision);
      }
    } else if (outcomes.front().status == Status::ok || outcomes.front().status == Status::failed) {
      tally_.count_success(planned);
    }
  }

  std::vector<Outcome> measure(const PlannedJob& planned) {
    Job job = planned.job;
    std::vector<Readings> readings(job.devices.size());
    try {
      if (!runner_) {
        runner_ = std::make_unique<RunnerClient>(planned.backend, *runner_options_);
      }
      for (std::size_t i = 0; i < job.devices.size(); ++i) {
        job.devices[i] =
            find_again(plan_->device(planned.device_ids[i]), job.devices[i], runner_->discovery());
      }
      return runner_->measure(job, planned.device_ids, readings);
    } catch (const RunnerFailure& failure) {
      std::vector<Outcome> outcomes;
      outcomes.reserve(job.flows.size());
      for (const Flow& flow : job.flows) {
        outcomes.push_back({.status = Status::failed,
                            .reason = failure.what(),
                            .readings = readings[flow.device],
                            .peer_readings = flow.peer ? readings[*flow.peer] : Readings{}});
      }
      return outcomes;
    }
  }

  void fail_impossible_figures(const PlannedJob& planned, std::vector<Outcome>& outcomes) const {
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      if (outcomes[i].status != Status::ok) {
        continue;
      }
      const Flow& flow = planned.job.flows[i];
      // With this round's reading, since a card may show what it can do only under load.
      DeviceInfo card = log_->record().device(planned.device_ids[flow.device]);
      card.facts.absorb(outcomes[i].readings.under_load);
      if (auto reason = why_impossible(outcomes[i], flow.work, card)) {
        outcomes[i].end_as(Status::failed, std::move(*reason));
        for (Outcome& each : outcomes) {
          each.extras.together_gb_per_s.reset();
        }
      }
    }
  }

  // It gets no further round.
  void drop(Task& task) { seconds_to_do_ -= task.estimate * std::exchange(task.rounds_left, 0); }

  void give_up(const FailureTally::GiveUp& decision) {
    const std::string reason = decision.reason();
    const auto& suspects = decision.devices;
    log_->append(
        Finding{.code = Code::device_given_up,
                .device = suspects.size() == 1 ? std::optional{*suspects.begin()} : std::nullopt,
                .message = reason + "; look for GPU errors in dmesg"});
    for (Task& task : tasks_) {
      if (task.rounds_left == 0 || !decision.covers(*task.planned)) {
        continue;
      }
      drop(task);
      for (const std::size_t row : task.planned->rows) {
        const Result& result = log_->result_of(row);
        const bool is_to_blame =
            suspects.contains(result.device) || suspects.contains(result.peer.value_or(""));
        if (result.rounds.empty()) {
          log_->append(
              RowOutcome{.row = row,
                         .outcome = {.status = is_to_blame ? Status::failed : Status::skipped,
                                     .reason = reason}});
        }
      }
    }
  }

  void stop_runner() {
    try {
      if (runner_) {
        runner_->finish();
      }
    } catch (const RunnerFailure& failure) {
      log_->append(Finding{.code = Code::runner_failed, .message = failure.what()});
    }
    runner_.reset();
  }

  const Plan* plan_;
  RunLog* log_;
  const RunnerOptions* runner_options_;
  const RoundsObserver* observer_;
  std::vector<Task> tasks_;
  std::unique_ptr<RunnerClient> runner_;
  FailureTally tally_;
  double seconds_done_ = 0;
  double seconds_to_do_ = 0;
};

}  // namespace

void run_rounds(std::span<const PlannedJob> jobs, RunLog& log,
                std::unique_ptr<RunnerClient> fresh_runner, const RunnerOptions& runner_options,
                const RoundsObserver& observer) {
  Rounds(jobs, log, runner_options, observer).run(std::move(fresh_runner));
}

}  // namespace gpubench
