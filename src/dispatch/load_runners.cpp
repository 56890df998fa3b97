#include "dispatch/load_runners.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "dispatch/handover.hpp"

namespace gpubench {
namespace {

using FailureKind = LapFailure::Kind;

constexpr unsigned most_unexplained_failures = 3;
constexpr double seconds_alone = 1;

void require_the_node_to_be_at_fault(const RunnerFailure& failure) {
  if (failure.is_in_installation || failure.is_starved) {
    throw std::runtime_error(fmt::format("no GPU is to blame: {}", failure.what()));
  }
}

bool breaks_the_runner(const LapFailure& failure) {
  return failure.kind == FailureKind::error || failure.kind == FailureKind::hang;
}

SoakEvent event_of(const LapFailure& failure, const std::vector<std::string>& ids,
                   std::size_t place) {
  SoakEvent event{.device = ids[place],
                  .peer = failure.peer ? std::optional{ids.at(*failure.peer)} : std::nullopt,
                  .load = failure.load};
  const std::string_view load = load_text(failure.load);
  switch (failure.kind) {
    case FailureKind::wrong_data:
      event.code = Code::wrong_data;
      event.evidence = fmt::format("{} gave wrong data {}", load, failure.reason);
      break;
    case FailureKind::refused:
      event.code = Code::not_judged;
      event.load.reset();
      event.evidence = "it could not be loaded: " + failure.reason;
      break;
    case FailureKind::error:
      event.code = Code::case_failed;
      event.evidence = fmt::format("{} failed: {}", load, failure.reason);
      break;
    case FailureKind::hang:
      event.code = Code::gpu_hung;
      event.evidence = fmt::format("{} {}", load, failure.reason);
      break;
  }
  return event;
}

}  // namespace

LoadRunners::LoadRunners(const Record& checked, std::optional<std::uint64_t> bytes,
                         const RunnerOptions& runner_options)
    : devices_(checked.devices), bytes_(bytes), runner_options_(&runner_options) {
  for (LoadPlan& plan : plan_loads(checked)) {
    groups_.push_back({.plan = std::move(plan)});
  }
}

bool LoadRunners::has_gpus() const {
  return std::ranges::any_of(groups_,
                             [](const Group& group) { return !group.plan.devices.empty(); });
}

// False if no runner starts. The group is left without one too if none of its GPUs can be had.
bool LoadRunners::start(Group& group, NodeLap& lap) {
  LoadPlan& plan = group.plan;
  try {
    group.runner = std::make_unique<RunnerClient>(plan.backend, *runner_options_);
  } catch (const RunnerFailure& failure) {
    require_the_node_to_be_at_fault(failure);
    lap.failures.push_back({.code = Code::runner_failed, .evidence = failure.what()});
    plan = {};
    return false;
  }
  group.job = {.are_pairs_on_nvlink = plan.are_pairs_on_nvlink, .bytes = bytes_};
  for (const std::string& id : std::vector{plan.devices}) {
    try {
      const Discovery& found = group.runner->discovery();
      const DeviceInfo& known = find_device(devices_, id);
      group.job.devices.push_back(find_again(known, found));
      // A runner counts errors from its own start, and the last one may have died of some.
      const auto& totals = found.devices.at(group.job.devices.back()).facts.error_totals;
      if (const auto& before = known.facts.error_totals; before && totals) {
        note_reading(
            id, {.error_totals = totals, .errors_during_run = errors_between(*before, *totals)},
            lap);
      }
    } catch (const RunnerFailure& failure) {
      lap.failures.push_back({.code = Code::case_failed, .device = id, .evidence = failure.what()});
      plan.leave_out(id);
    }
  }
  group.ids = plan.devices;
  const auto place_of = [&](const std::string& id) {
    return static_cast<std::size_t>(std::ranges::find(group.ids, id) - group.ids.begin());
  };
  for (const auto& [from, to] : plan.pairs) {
    group.job.pairs.emplace(place_of(from), place_of(to));
  }
  if (plan.devices.empty()) {
    group.runner.reset();
  }
  return true;
}

NodeLap LoadRunners::run_lap(double seconds) {
  NodeLap lap;
  for (Group& group : groups_) {
    recover(group, lap);
  }
  if (!lap.failures.empty()) {
    return lap;
  }
  for (Group& group : groups_) {
    if (!group.runner && !group.plan.devices.empty()) {
      start(group, lap);
    }
  }
  // All begin before any is waited for, so that the cards of two makers are loaded at once.
  for (Group& group : groups_) {
    if (group.runner) {
      group.job.seconds = seconds;
      group.runner->begin_lap(group.job);
    }
  }
  for (Group& group : groups_) {
    if (group.runner) {
      take_lap(group, lap);
    }
  }
  return lap;
}

void LoadRunners::take_lap(Group& group, NodeLap& lap) {
  Lap done;
  try {
    done = group.runner->end_lap();
  } catch (const RunnerFailure& failure) {
    group.runner.reset();
    require_the_node_to_be_at_fault(failure);
    lose_runner(group, failure.what(), lap);
    return;
  }
  lap.seconds = std::max(lap.seconds, done.seconds);
  for (std::size_t place = 0; place < done.gpus.size(); ++place) {
    const GpuLap& gpu = done.gpus[place];
    note_reading(group.ids[place], gpu.reading, lap);
    lap.gpus[group.ids[place]].bytes = gpu.bytes;
    lap.gpus[group.ids[place]].rates = gpu.rates;
    group.is_spoilt |= !gpu.failures.empty();
  }
  take_failures(group, done, lap);
}

// A GPU that fails takes its peers' copies with it, so its own loads are what counts.
void LoadRunners::take_failures(Group& group, const Lap& done, NodeLap& lap) {
  std::map<std::string, SoakEvent> broken;
  std::optional<SoakEvent> any_break;
  std::vector<SoakEvent> with_peers;
  const auto give_up_on = [&](const SoakEvent& event) {
    if (contains(group.plan.devices, event.device.value())) {
      lap.failures.push_back(event);
      group.plan.leave_out(event.device.value());
    }
  };
  for (std::size_t place = 0; place < done.gpus.size(); ++place) {
    for (const LapFailure& failure : done.gpus[place].failures) {
      SoakEvent event = event_of(failure, group.ids, place);
      const bool is_its_own = failure.load != Load::peers;
      if (failure.kind == FailureKind::wrong_data && !is_its_own) {
        with_peers.push_back(event);
      } else if (!breaks_the_runner(failure)) {
        give_up_on(event);
      } else if (is_its_own) {
        any_break = broken.emplace(group.ids[place], event).first->second;
      } else {
        any_break = any_break.value_or(event);
      }
    }
  }
  if (broken.size() == 1) {
    give_up_on(broken.begin()->second);
  } else if (any_break) {
    lose_runner(group, fmt::format("on {}, {}", any_break->device.value(), any_break->evidence),
                lap);
  }
  const bool has_other_cause = any_break || group.plan.devices != group.ids;
  for (SoakEvent& event : with_peers) {
    if (event.peer && group.plan.pairs.erase({event.device.value(), *event.peer}) > 0) {
      group.plan.pairs.erase({*event.peer, event.device.value()});
      lap.failures.push_back(event);
    } else if (!event.peer && has_other_cause) {
      event.evidence = fmt::format("on {}, {}", event.device.value(), event.evidence);
      event.device.reset();
      lap.failures.push_back(event);
    } else if (!event.peer) {
      // Every buffer was right when it was read again, so the GPU itself misread it.
      give_up_on(event);
    }
  }
}

// A crash does not tell whose it was, and one card's error can stick to the whole process.
void LoadRunners::lose_runner(Group& group, const std::string& why, NodeLap& lap) {
  if (group.ids.size() == 1) {
    lap.failures.push_back(
        {.code = Code::case_failed, .device = group.ids.front(), .evidence = why});
    group.plan = {};
  } else {
    lap.failures.push_back({.code = Code::runner_failed, .evidence = why});
    group.has_unknown_culprit = true;
  }
}

void LoadRunners::recover(Group& group, NodeLap& lap) {
  if (std::exchange(group.is_spoilt, false)) {
    // The counters and Xid events often tell the cause.
    read_errors(group, lap);
    group.runner.reset();
  }
  if (std::exchange(group.has_unknown_culprit, false)) {
    find_culprits(group, lap);
  }
}

// Each GPU is loaded by itself.
void LoadRunners::find_culprits(Group& group, NodeLap& lap) {
  const std::vector<std::string> ids = group.plan.devices;
  for (const std::string& id : ids) {
    Group alone{.plan = {.backend = group.plan.backend, .devices = {id}}};
    if (!start(alone, lap)) {
      group.plan = {};
      return;
    }
    if (alone.runner) {
      NodeLap own;
      alone.job.seconds = seconds_alone;
      alone.runner->begin_lap(alone.job);
      take_lap(alone, own);
      if (alone.is_spoilt) {
        read_errors(alone, own);
      }
      // Its rates are of no use, and its time does not count.
      lap.gpus[id].reading.absorb(own.gpus[id].reading);
      std::ranges::move(own.failures, std::back_inserter(lap.failures));
    }
    if (alone.plan.devices.empty()) {
      group.plan.leave_out(id);
    }
  }
  if (group.plan.devices == ids) {
    // Without peers an error stays with its card, so that the next one can be laid on it.
    group.plan.pairs.clear();
    if (++group.unexplained_failures == most_unexplained_failures) {
      group.plan = {};
    }
  }
}

void LoadRunners::read_errors(Group& group, NodeLap& lap) {
  try {
    const std::vector<Facts> errors = group.runner->read_errors(group.job.devices);
    for (std::size_t place = 0; place < errors.size(); ++place) {
      note_reading(group.ids[place], errors[place], lap);
    }
  } catch (const RunnerFailure& failure) {
    group.runner.reset();
    require_the_node_to_be_at_fault(failure);
    lap.failures.push_back({.code = Code::runner_failed, .evidence = failure.what()});
  }
}

void LoadRunners::note_reading(const std::string& id, const Facts& reading, NodeLap& lap) {
  lap.gpus[id].reading.absorb(reading);
  if (reading.error_totals) {
    std::ranges::find(devices_, id, &DeviceInfo::id)->facts.error_totals = reading.error_totals;
  }
}

NodeLap LoadRunners::finish() {
  NodeLap lap;
  for (Group& group : groups_) {
    recover(group, lap);
    if (group.runner) {
      read_errors(group, lap);
    }
    stop_runner(std::move(group.runner),
                [&](const RunnerClient& /*runner*/, const RunnerFailure& failure) {
                  require_the_node_to_be_at_fault(failure);
                  lap.failures.push_back({.code = Code::runner_failed, .evidence = failure.what()});
                });
  }
  return lap;
}

}  // namespace gpubench
