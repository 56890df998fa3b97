#include "dispatch/rounds.hpp"

#include <fmt/format.h>

#include <iterator>
#include <utility>

#include "base/size.hpp"
#include "dispatch/estimate.hpp"
#include "dispatch/failure_tally.hpp"
#include "dispatch/runners.hpp"
#include "dispatch/turns.hpp"
#include "model/limits.hpp"

namespace gpubench {
namespace {

// A larger buffer is pinned only when its case comes, which may never fit.
constexpr std::uint64_t most_bytes_pinned_early = 2 * gib;

class Rounds {
 public:
  Rounds(std::span<const PlannedJob> jobs, RunLog& log, std::unique_ptr<RunnerClient> fresh_runner,
         const RunnerOptions& runner_options, const RoundsObserver& observer)
      : plan_(&log.last_plan()),
        log_(&log),
        observer_(&observer),
        turns_(turns_of(*plan_, jobs)),
        runners_(std::move(fresh_runner), runner_options, log,
                 [this](const std::string& backend) { return outlook_of(backend); }),
        tally_(runner_options.gives_up_at_once) {
    for (const PlannedJob& job : jobs) {
      tasks_.push_back({.planned = &job, .rounds_left = plan_->rounds});
    }
    for (const Turn& turn : turns_) {
      for (const std::size_t job : turn) {
        tasks_[job].estimate =
            estimated_seconds(*plan_, jobs[job]) / static_cast<double>(turn.size());
        seconds_to_do_ += tasks_[job].estimate * plan_->rounds;
      }
    }
  }

  void run() {
    for (round_ = 1; round_ <= plan_->rounds; ++round_) {
      for (const Turn& turn : turns_) {
        take(turn);
      }
      runners_.end_round();
    }
    runners_.finish();
  }

 private:
  struct Task {
    const PlannedJob* planned = nullptr;
    double estimate = 0;
    unsigned rounds_left = 0;
  };

  [[nodiscard]] bool is_due(const Task& task) const {
    return task.rounds_left > plan_->rounds - round_;
  }

  [[nodiscard]] Outlook outlook_of(const std::string& backend) const {
    Outlook outlook;
    for (const Task& task : tasks_) {
      if (!is_due(task) || task.planned->backend != backend) {
        continue;
      }
      std::ranges::copy_if(task.planned->device_ids, std::back_inserter(outlook.device_ids),
                           [&](const auto& id) { return !contains(outlook.device_ids, id); });
      const Case& work = task.planned->job.flows.front().work;
      if (const std::uint64_t bytes = buffer_bytes(work) + work.offset;
          work.memory == Memory::pinned && bytes <= most_bytes_pinned_early) {
        outlook.most_pinned_bytes = std::max(outlook.most_pinned_bytes, bytes);
      }
    }
    return outlook;
  }

  void take(const Turn& turn) {
    std::vector<Task*> due;
    std::vector<const PlannedJob*> jobs;
    for (const std::size_t job : turn) {
      if (is_due(tasks_[job])) {
        jobs.push_back(due.emplace_back(&tasks_[job])->planned);
      }
    }
    if (due.size() > 1) {
      announce(*due.front());
      if (const auto outcomes = runners_.measure_in_parallel(jobs)) {
        for (std::size_t i = 0; i < due.size(); ++i) {
          record(*due[i], {(*outcomes)[i]});
        }
        return;
      }
    }
    for (Task* task : due) {
      announce(*task);
      record(*task, runners_.measure(*task->planned));
    }
  }

  void announce(const Task& task) const {
    observer_->on_step({.round = round_,
                        .rounds = plan_->rounds,
                        .row = &plan_->rows[task.planned->rows.front()],
                        .seconds_done = seconds_done_,
                        .seconds_to_do = seconds_to_do_});
  }

  void record(Task& task, std::vector<Outcome> outcomes) {
    const PlannedJob& planned = *task.planned;
    const bool breaks_runner = std::ranges::any_of(outcomes, &Outcome::breaks_runner);
    fail_impossible_figures(planned, outcomes);
    seconds_done_ += task.estimate;
    seconds_to_do_ -= task.estimate;
    --task.rounds_left;
    for (std::size_t flow = 0; flow < outcomes.size(); ++flow) {
      Outcome& outcome = outcomes[flow];
      // In a collective, any rank may have damaged the data.
      if (outcome.verified == false && !is_collective(planned.job.flows[flow].work)) {
        outcome.reason += which_cards(plan_->rows[planned.rows[flow]]);
      }
      // The host may have CPU time to spare in the next round.
      if (outcome.status != Status::ok && !outcome.is_starved) {
        drop(task);
      }
      log_->append(RowOutcome{.row = planned.rows[flow], .outcome = outcome});
      observer_->on_result(log_->result_of(planned.rows[flow]));
    }

    if (breaks_runner) {
      runners_.kill();
      if (const auto decision = tally_.count_failure(planned)) {
        give_up(*decision);
      }
    } else if (outcomes.front().status == Status::ok || outcomes.front().status == Status::failed) {
      tally_.count_success(planned);
    }
  }

  // As a hardware ticket needs them.
  [[nodiscard]] std::string which_cards(const PlannedRow& row) const {
    return "; the device is " + plan_->device(row.device).description() +
           (row.peer ? ", and the peer " + plan_->device(*row.peer).description() : "");
  }

  void fail_impossible_figures(const PlannedJob& planned, std::vector<Outcome>& outcomes) const {
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      if (outcomes[i].status != Status::ok) {
        continue;
      }
      const Flow& flow = planned.job.flows[i];
      // With this round's reading, since a card may show what it can do only under load.
      DeviceInfo card = log_->record().device(planned.device_ids[flow.device]);
      card.facts.absorb(outcomes[i].under_load);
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

  const Plan* plan_;
  RunLog* log_;
  const RoundsObserver* observer_;
  std::vector<Task> tasks_;
  std::vector<Turn> turns_;
  unsigned round_ = 0;
  Runners runners_;
  FailureTally tally_;
  double seconds_done_ = 0;
  double seconds_to_do_ = 0;
};

}  // namespace

void run_rounds(std::span<const PlannedJob> jobs, RunLog& log,
                std::unique_ptr<RunnerClient> fresh_runner, const RunnerOptions& runner_options,
                const RoundsObserver& observer) {
  Rounds(jobs, log, std::move(fresh_runner), runner_options, observer).run();
}

}  // namespace gpubench
