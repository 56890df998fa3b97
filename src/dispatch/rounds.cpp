#include "dispatch/rounds.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "dispatch/estimate.hpp"

namespace gpubench {
namespace {

constexpr int failures_before_giving_up = 3;

bool is_same_card(const DeviceInfo& one, const DeviceInfo& other) {
  return one.uuid == other.uuid && one.pci == other.pci && one.name == other.name;
}

// When a card vanishes the later ones move up, and their figures must not go under its name.
const DeviceInfo* find_again(const DeviceInfo& device, const Discovery& discovery) {
  if (device.index < discovery.devices.size() &&
      is_same_card(device, discovery.devices[device.index])) {
    return &discovery.devices[device.index];
  }
  const auto found = std::ranges::find_if(discovery.devices, [&](const DeviceInfo& candidate) {
    return (device.uuid || device.pci) && is_same_card(device, candidate);
  });
  return found == discovery.devices.end() ? nullptr : &*found;
}

class Rounds {
 public:
  Rounds(Record& record, unsigned rounds, const Supervision& supervision,
         const RoundsObserver& observer)
      : record_(&record), rounds_(rounds), supervision_(&supervision), observer_(&observer) {
    for (Result& result : record.results) {
      if (const DeviceInfo& device = record.device_of(result); !device.problem) {
        rows_.push_back({.result = &result,
                         .device = &device,
                         .estimate = estimated_seconds(result.work, device.kind),
                         .rounds_left = rounds});
        seconds_to_do_ += rows_.back().estimate * rounds;
      }
    }
  }

  void run() {
    for (unsigned round = 1; round <= rounds_; ++round) {
      for (Row& row : rows_) {
        if (row.rounds_left > 0) {
          step(row, round);
        }
      }
      retire_runner();
    }
  }

 private:
  struct Row {
    Result* result;
    const DeviceInfo* device;
    double estimate;
    unsigned rounds_left;
  };

  void step(Row& row, unsigned round) {
    if (runner_ && runner_->discovery().backend != row.device->backend) {
      retire_runner();
    }
    observer_->on_step({.round = round,
                        .result = row.result,
                        .seconds_done = seconds_done_,
                        .seconds_to_do = seconds_to_do_});
    const Outcome outcome = attempt(row);
    seconds_done_ += row.estimate;
    seconds_to_do_ -= row.estimate;
    --row.rounds_left;
    store(row, outcome);
    observer_->on_result(*row.result);

    int& failures = failures_in_a_row_[row.device];
    if (outcome.breaks_runner()) {
      runner_.reset();
      if (++failures == failures_before_giving_up) {
        give_up(*row.device);
      }
    } else if (outcome.verified.has_value()) {
      failures = 0;
    }
  }

  Outcome attempt(const Row& row) {
    try {
      if (!runner_) {
        runner_.emplace(row.device->backend, *supervision_);
      }
      const DeviceInfo* const device = find_again(*row.device, runner_->discovery());
      if (device == nullptr) {
        return {.status = Status::failed,
                .reason = "the device has vanished since the run began: " +
                          runner_->discovery().reason().value_or("look for GPU errors in dmesg")};
      }
      if (device->problem) {
        return {.status = Status::failed, .reason = device->problem->message()};
      }
      return runner_->measure(device->index, row.result->work);
    } catch (const RunnerFailure& failure) {
      return {.status = Status::failed, .reason = failure.what()};
    }
  }

  // A failure in any round voids the case. One that merely cannot go on keeps its earlier rounds.
  void store(Row& row, const Outcome& outcome) {
    Result& result = *row.result;
    if (outcome.status != Status::ok) {
      close(row);
      if (outcome.status != Status::failed && !result.rounds.empty()) {
        record_->findings.push_back(
            {.code = "rounds_missing",
             .severity = Severity::warning,
             .device = result.device,
             .case_name = case_name(result.work),
             .message = fmt::format("{} {} has only {} of {} rounds: {}", result.device,
                                    case_name(result.work), result.rounds.size(), rounds_,
                                    outcome.reason)});
        return;
      }
      result.rounds.clear();
    } else {
      result.rounds.push_back(outcome.samples);
    }
    result.status = outcome.status;
    result.reason = outcome.reason;
    result.verified = outcome.verified;
  }

  void close(Row& row) { seconds_to_do_ -= row.estimate * std::exchange(row.rounds_left, 0); }

  void give_up(const DeviceInfo& device) {
    const std::string reason = fmt::format("gave up on {} after {} failures in a row", device.id(),
                                           failures_before_giving_up);
    record_->findings.push_back({.code = "device_given_up",
                                 .severity = Severity::error,
                                 .device = device.id(),
                                 .message = reason + "; look for GPU errors in dmesg"});
    for (Row& row : rows_) {
      if (row.device != &device || row.rounds_left == 0) {
        continue;
      }
      close(row);
      if (row.result->rounds.empty()) {
        store(row, {.status = Status::failed, .reason = reason});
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
  const Supervision* supervision_;
  const RoundsObserver* observer_;
  std::vector<Row> rows_;
  std::optional<RunnerClient> runner_;
  std::map<const DeviceInfo*, int> failures_in_a_row_;
  double seconds_done_ = 0;
  double seconds_to_do_ = 0;
};

}  // namespace

void run_rounds(Record& record, unsigned rounds, const Supervision& supervision,
                const RoundsObserver& observer) {
  Rounds(record, rounds, supervision, observer).run();
}

}  // namespace gpubench
