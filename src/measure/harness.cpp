#include "measure/harness.hpp"

#include <fmt/format.h>

#include "base/statistics.hpp"
#include "measure/flow_group.hpp"

namespace gpubench {
namespace {

// A GPU's runtime spins while it waits, so a thread without a CPU of its own sees the end of its
// work late, and a healthy GPU looks slow. A CPU device really is that slow.
bool can_run_lanes(const FlowMeasurement& flow, std::size_t lanes, std::size_t cpus) {
  return cpus >= lanes || is_a_cpu(*flow.context.own.device);
}

}  // namespace

// One job, from opening its devices to its outcomes. Each step returns whether the job can go on.
class Harness::Measurement {
 public:
  Measurement(Harness& harness, const Job& job, Pace pace, const OnProgress& on_progress)
      : harness_(&harness),
        job_(&job),
        pace_(pace),
        devices_(job, *harness.backend_, *harness.host_, harness.devices_, on_progress),
        group_(job.is_independent) {
    for (const Flow& flow : job.flows) {
      const std::size_t device = job.devices.at(flow.device);
      const std::size_t position = has_several_flows() ? group_.flows.size() : device;
      group_.flows.emplace_back(
          flow.work, device,
          FlowContext{
              .host = harness.host_,
              .host_buffers = &harness.host_buffers_,
              .is_concurrent = is_concurrent(),
              .shares_device = std::ranges::count(job.flows, flow.device, &Flow::device) > 1,
              .position = static_cast<unsigned>(position)});
    }
  }

  std::vector<Outcome> run() {
    if (job_->flows.empty()) {
      devices_.open_all();
      return {};
    }
    const bool is_sampled = open_all() && allocate() &&
                            group_.side_by_side(&FlowMeasurement::start) && warm_up() &&
                            sample_directions() && sample();
    const bool is_verified = is_sampled && group_.side_by_side(&FlowMeasurement::conclude);
    const bool is_any_starved = std::ranges::any_of(
        group_.flows, [](const FlowMeasurement& each) { return each.outcome.is_starved; });
    std::vector<Outcome> outcomes;
    outcomes.reserve(job_->flows.size());
    for (const Flow& flow : job_->flows) {
      Outcome& outcome = outcomes.emplace_back(group_.flows[outcomes.size()].outcome);
      if (!is_sampled && outcome.status == Status::ok) {
        outcome.end_as(Status::skipped, "another device could not take part");
        outcome.is_starved = is_any_starved;
      } else if (is_verified && is_concurrent()) {
        outcome.extras.together_gb_per_s = together_gb_per_s_;
      }
      outcome.under_load = devices_.under_load(flow.device);
    }
    return outcomes;
  }

 private:
  // A job's lanes, and the flow of each.
  struct Lanes {
    std::vector<std::unique_ptr<Lane>> lanes;
    std::vector<FlowMeasurement*> owners;

    void add(std::unique_ptr<Lane> lane, FlowMeasurement& owner) {
      lanes.push_back(std::move(lane));
      owners.push_back(&owner);
    }
  };

  [[nodiscard]] bool has_several_flows() const { return job_->flows.size() > 1; }
  [[nodiscard]] bool is_concurrent() const {
    // On two devices a pattern may have one flow, which is its own sum.
    return (has_several_flows() && !job_->is_independent) ||
           contains(job_->flows, true,
                    [](const Flow& flow) { return flow.work.pattern != PeerPattern::pair; });
  }

  [[nodiscard]] std::size_t index_of(const FlowMeasurement& flow) const {
    const auto found = std::ranges::find_if(
        group_.flows, [&](const FlowMeasurement& each) { return &each == &flow; });
    return static_cast<std::size_t>(found - group_.flows.begin());
  }

  bool open_all() {
    const auto bind_the_process = [&](const FlowMeasurement& each) {
      // Several flows bind only their own threads. The process's other threads must not stay where
      // the last job put them.
      if (has_several_flows()) {
        const std::string& numa = each.work().numa;
        harness_->host_->bind(numa == "near" ? "any" : numa, each.device, false);
        group_.threads = harness_->host_->cpus().count();
      }
    };
    return group_.in_turn(bind_the_process) &&
           group_.in_turn([&](FlowMeasurement& each) { open(each); }) &&
           group_.in_turn([&](FlowMeasurement& each) { share_cpus(each); });
  }

  void open(FlowMeasurement& each) {
    const std::size_t index = index_of(each);
    const Flow& flow = job_->flows[index];
    each.bind(has_several_flows());
    each.context.own = devices_.access(flow.device, flow.work.numa);
    require_support(each.context.own.device->capabilities(), flow.work);
    if (flow.peer) {
      each.context.peer = devices_.access(*flow.peer, flow.work.numa);
      require_support(each.context.peer.device->capabilities(), flow.work);
      each.outcome.extras.direct_peer_access = devices_.has_direct_access(index);
    }
  }

  // How many devices the flows start from, of those flows that the predicate chooses.
  std::size_t count_devices(const std::function<bool(const FlowMeasurement&)>& is_chosen) const {
    std::set<std::size_t> places;
    for (std::size_t index = 0; index < group_.flows.size(); ++index) {
      if (is_chosen(group_.flows[index])) {
        places.insert(job_->flows[index].device);
      }
    }
    return places.size();
  }

  // Devices share the CPUs of their node, and all share the quota.
  void share_cpus(FlowMeasurement& each) {
    const std::vector<unsigned>& own = each.cpus.numbers;
    const std::size_t neighbours = count_devices([&](const FlowMeasurement& other) {
      return std::ranges::find_first_of(other.cpus.numbers, own) != other.cpus.numbers.end();
    });
    const std::size_t devices = count_devices([](const FlowMeasurement& /*any*/) { return true; });
    const auto by_quota = static_cast<std::size_t>(each.cpus.quota.value_or(1e9)) / devices;
    const std::size_t share = std::min(own.size() / neighbours, by_quota);
    each.context.cpus = static_cast<unsigned>(std::max<std::size_t>(1, share));
    if (job_->is_independent && own.size() < neighbours) {
      group_.threads = std::min(group_.threads, static_cast<unsigned>(own.size()));
    }
    if (!is_concurrent() || can_run_lanes(each, 1, share)) {
      return;
    }
    throw Starved(
        by_quota == 0
            ? fmt::format("{} devices would share a quota of {:g} CPUs; raise the job's or the "
                          "container's CPU limit to one for each",
                          devices, each.cpus.quota.value_or(0))
            : fmt::format("{} devices would share {} CPUs; give the job a CPU for each, near it",
                          neighbours, own.size()));
  }

  // In turn, since a driver pins for one caller at a time anyway. The pages may not be touched yet,
  // so the host's free memory does not show them.
  bool allocate() {
    std::uint64_t claimed_bytes = 0;
    return group_.in_turn([&](FlowMeasurement& each) {
      if (group_.can_go_on()) {
        if (has_several_flows()) {
          each.binder()();
        }
        claimed_bytes +=
            each.allocate(pace_, claimed_bytes, [&] { harness_->free_spare_buffers(); });
      }
    });
  }

  bool warm_up() {
    const bool are_awake = std::ranges::all_of(
        job_->devices, [&](std::size_t device) { return harness_->devices_.at(device).is_awake; });
    const double seconds = std::max(pace_.warm_up_seconds(), are_awake ? 0 : wake_up_seconds);
    const bool is_warm = group_.side_by_side([&](FlowMeasurement& each) { each.warm_up(seconds); });
    for (const FlowMeasurement& each : group_.flows) {
      devices_.add_reading_under_load(job_->flows[index_of(each)].device, each.reading_under_load);
    }
    for (const std::size_t device : job_->devices) {
      harness_->devices_.at(device).is_awake |= is_warm;
    }
    return is_warm;
  }

  std::vector<LaneResult> overlap(const Lanes& all) {
    // The lanes of one flow share its checkers.
    const ForLanes flow_by_flow = [&](const std::function<void(std::size_t)>& step) {
      group_.side_by_side([&](const FlowMeasurement& each) {
        for (std::size_t lane = 0; lane < all.owners.size(); ++lane) {
          if (all.owners[lane] == &each) {
            step(lane);
          }
        }
      });
    };
    std::vector<Lane*> lanes(all.lanes.size());
    std::ranges::transform(all.lanes, lanes.begin(), &std::unique_ptr<Lane>::get);
    // The first device may have idled while the others got ready.
    return sample_together(lanes, flow_by_flow, *harness_->host_,
                           is_concurrent() ? wake_up_seconds : 0, pace_);
  }

  // Of the duplex flows: both directions run at once, and each is timed by itself. For lack of CPUs
  // only these two figures are left out.
  bool sample_directions() {
    Lanes all;
    bool have_cpus = true;
    const bool is_ready = group_.in_turn([&](FlowMeasurement& each) {
      for (auto& lane : each.trial().direction_lanes(each.binder())) {
        all.add(std::move(lane), each);
      }
      if (contains(all.owners, &each) && !can_run_lanes(each, 2, each.context.cpus)) {
        have_cpus = false;
        each.outcome.placement_note = "timing each direction needs two CPUs for each device";
      }
    });
    if (!is_ready || all.lanes.empty() || !have_cpus) {
      return is_ready;
    }
    const auto results = overlap(all);
    for (std::size_t lane = 0; lane < results.size(); lane += 2) {
      FlowMeasurement& each = *all.owners[lane];
      each.attempt([&] { take_directions(each, results[lane], results[lane + 1]); });
    }
    return group_.can_go_on();
  }

  static void take_directions(FlowMeasurement& each, const LaneResult& forward,
                              const LaneResult& reverse) {
    const auto gb_per_s_of = [&](const LaneResult& result) {
      return result.samples.empty() ? std::nullopt
                                    : gb_per_s(each.work().bytes, median(result.samples));
    };
    Extras& extras = each.outcome.extras;
    extras.forward_gb_per_s = gb_per_s_of(forward);
    extras.reverse_gb_per_s = gb_per_s_of(reverse);
    for (const LaneResult* result : {&forward, &reverse}) {
      try {
        result->throw_any_error();
      } catch (const Starved& error) {
        extras.forward_gb_per_s = extras.reverse_gb_per_s = std::nullopt;
        each.outcome.placement_note = fmt::format("each direction was not timed: {}", error.what());
      }
    }
  }

  bool sample() {
    if (!is_concurrent()) {
      return group_.side_by_side(
          [](FlowMeasurement& each) { each.outcome.samples = each.trial().sample(); });
    }
    Lanes all;
    if (!group_.in_turn(
            [&](FlowMeasurement& each) { all.add(each.trial().lane(each.binder()), each); })) {
      return false;
    }
    const auto results = overlap(all);
    // A lane with wrong data has loaded the link all the same, so the others' samples hold.
    group_.in_turn([&](FlowMeasurement& each) {
      const LaneResult& result = results[index_of(each)];
      result.throw_any_error();
      each.outcome.samples = result.samples;
      together_gb_per_s_ +=
          result.operations_per_second * static_cast<double>(traffic_bytes(each.work())) / 1e9;
    });
    return std::ranges::any_of(results, [](const auto& each) { return !each.samples.empty(); });
  }

  Harness* harness_;
  const Job* job_;
  Pace pace_;
  JobDevices devices_;
  // After the devices, so that their buffers are given back first.
  FlowGroup group_;
  double together_gb_per_s_ = 0;
};

std::vector<Outcome> Harness::measure(const Job& job, Pace pace, const OnProgress& on_progress) {
  if (!job.flows.empty() && is_collective(job.flows.front().work)) {
    JobDevices devices(job, *backend_, *host_, devices_, on_progress);
    return CollectiveMeasurement(job, devices, *host_, pace).run(*backend_, kept_, [&] {
      free_spare_buffers();
    });
  }
  std::vector<Outcome> outcomes = Measurement(*this, job, pace, on_progress).run();
  if (!outcomes.empty()) {
    add_start_costs(job.devices.at(job.flows.front().device), outcomes.front());
  }
  return outcomes;
}

void Harness::add_start_costs(std::size_t device, Outcome& outcome) {
  outcome.pin_gb_per_s = host_buffers_.take_pin_gb_per_s();
  if (const auto open_seconds = std::exchange(devices_.at(device).open_seconds, std::nullopt);
      open_seconds && api_start_seconds_) {
    outcome.start_seconds = *api_start_seconds_ + *open_seconds;
  }
}

void Harness::free_spare_buffers() {
  host_buffers_.free_unused();
  for (auto& [number, open] : devices_) {
    open.buffers.free_unused();
  }
}

}  // namespace gpubench
