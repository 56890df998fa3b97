#include "dispatch/load_runners.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "dispatch/handover.hpp"

namespace gpubench {
namespace {

using FailureKind = LapFailure::Kind;

// Without NVSwitch, CUDA gives a GPU no more at once.
constexpr std::size_t most_peers = 8;
constexpr unsigned most_unexplained_failures = 3;
constexpr double seconds_alone = 1;

bool has_failed_alone(const Record& record, const std::string& id) {
  return std::ranges::any_of(record.results, [&](const Result& row) {
    return row.device == id && row.status == Status::failed && !row.peer &&
           row.together_devices.size() < 2;
  });
}

bool copies_directly(const Record& record, const std::string& from, const std::string& to) {
  return std::ranges::any_of(record.results, [&](const Result& row) {
    return row.device == from && row.peer == to && row.together_devices.empty() &&
           row.status == Status::ok && row.extras.direct_peer_access == true;
  });
}

void leave_out(LoadPlan& plan, const std::string& id) {
  std::erase(plan.devices, id);
  std::erase_if(plan.pairs,
                [&](const auto& pair) { return pair.first == id || pair.second == id; });
}

void require_the_node_to_be_at_fault(const RunnerFailure& failure) {
  if (failure.is_in_installation || failure.is_starved) {
    throw std::runtime_error(fmt::format("no GPU is to blame: {}", failure.what()));
  }
}

bool breaks_the_runner(const LapFailure& failure) {
  return failure.kind == FailureKind::error || failure.kind == FailureKind::hang;
}

SoakEvent event_of(const LapFailure& failure, const std::string& id) {
  SoakEvent event{.device = id, .load = failure.load};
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

std::vector<LoadPlan> plan_loads(const Record& checked) {
  std::vector<LoadPlan> plans;
  for (const DeviceInfo& device : checked.devices) {
    if (!device.problem && !has_failed_alone(checked, device.id())) {
      if (plans.empty() || plans.back().backend != device.backend) {
        plans.push_back({.backend = device.backend});
      }
      plans.back().devices.push_back(device.id());
    }
  }
  for (LoadPlan& plan : plans) {
    const std::size_t count = plan.devices.size();
    for (std::size_t from = 0; from < count; ++from) {
      for (std::size_t to = 0; to < count; ++to) {
        const std::size_t ahead = (to + count - from) % count;
        if (std::min(ahead, count - ahead) <= most_peers / 2 &&
            copies_directly(checked, plan.devices[from], plan.devices[to]) &&
            copies_directly(checked, plan.devices[to], plan.devices[from])) {
          plan.pairs.emplace(plan.devices[from], plan.devices[to]);
        }
      }
    }
  }
  return plans;
}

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
  group.job = {.bytes = bytes_};
  for (const std::string& id : std::vector{plan.devices}) {
    try {
      group.job.devices.push_back(find_again(find_device(devices_, id), group.runner->discovery()));
    } catch (const RunnerFailure& failure) {
      lap.failures.push_back({.code = Code::case_failed, .device = id, .evidence = failure.what()});
      leave_out(plan, id);
    }
  }
  const auto place_of = [&](const std::string& id) {
    return static_cast<std::size_t>(std::ranges::find(plan.devices, id) - plan.devices.begin());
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
    find_culprits(group, failure.what(), lap);
    return;
  }
  lap.seconds = std::max(lap.seconds, done.seconds);
  for (std::size_t place = 0; place < done.gpus.size(); ++place) {
    lap.gpus[group.plan.devices[place]] = done.gpus[place];
  }
  if (!std::ranges::all_of(done.gpus, [](const GpuLap& gpu) { return gpu.failures.empty(); })) {
    // The counters and Xid events often tell the cause.
    read_errors(group, lap);
    group.runner.reset();
    take_failures(group, done, lap);
  }
}

// A GPU that fails takes its peers' copies with it, so its own loads are what counts.
void LoadRunners::take_failures(Group& group, const Lap& done, NodeLap& lap) {
  const std::vector<std::string> ids = group.plan.devices;
  std::map<std::string, SoakEvent> broken;
  std::optional<SoakEvent> any_break;
  std::vector<SoakEvent> of_pairs;
  for (std::size_t place = 0; place < ids.size(); ++place) {
    for (const LapFailure& failure : done.gpus[place].failures) {
      SoakEvent event = event_of(failure, ids[place]);
      if (breaks_the_runner(failure)) {
        any_break = event;
        if (failure.load != Load::peers) {
          broken.emplace(ids[place], event);
        }
      } else if (failure.peer) {
        event.peer = ids.at(*failure.peer);
        of_pairs.push_back(event);
      } else if (contains(group.plan.devices, ids[place])) {
        lap.failures.push_back(event);
        leave_out(group.plan, ids[place]);
      }
    }
  }
  if (broken.size() == 1) {
    lap.failures.push_back(broken.begin()->second);
    leave_out(group.plan, broken.begin()->first);
  } else if (any_break) {
    find_culprits(group, any_break->evidence, lap);
  }
  for (const SoakEvent& event : of_pairs) {
    if (group.plan.pairs.erase({event.device.value(), event.peer.value()}) > 0) {
      group.plan.pairs.erase({event.peer.value(), event.device.value()});
      lap.failures.push_back(event);
    }
  }
}

// A crash does not tell whose it was, and one card's error can stick to the whole process. So each
// GPU is loaded by itself.
void LoadRunners::find_culprits(Group& group, const std::string& what_happened, NodeLap& lap) {
  const std::vector<std::string> ids = group.plan.devices;
  if (ids.size() == 1) {
    lap.failures.push_back(
        {.code = Code::case_failed, .device = ids.front(), .evidence = what_happened});
    group.plan = {};
    return;
  }
  for (const std::string& id : ids) {
    Group alone{.plan = {.backend = group.plan.backend, .devices = {id}}};
    NodeLap own;
    const bool has_started = start(alone, own);
    if (alone.runner) {
      alone.job.seconds = seconds_alone;
      alone.runner->begin_lap(alone.job);
      take_lap(alone, own);
    }
    std::ranges::copy(own.failures, std::back_inserter(lap.failures));
    if (!has_started) {
      group.plan = {};
      return;
    }
    if (alone.plan.devices.empty()) {
      leave_out(group.plan, id);
    }
  }
  if (group.plan.devices == ids) {
    lap.failures.push_back(
        {.code = Code::runner_failed, .evidence = what_happened + ", but no GPU fails by itself"});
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
      lap.gpus[group.plan.devices[place]].reading.absorb(errors[place]);
    }
  } catch (const RunnerFailure& failure) {
    group.runner.reset();
    require_the_node_to_be_at_fault(failure);
    lap.failures.push_back({.code = Code::runner_failed, .evidence = failure.what()});
  }
}

NodeLap LoadRunners::finish() {
  NodeLap lap;
  for (Group& group : groups_) {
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
