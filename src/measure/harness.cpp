#include "measure/harness.hpp"

#include <fmt/format.h>

#include <deque>
#include <iterator>
#include <utility>

#include "base/statistics.hpp"
#include "measure/flow_measurement.hpp"

namespace gpubench {
namespace {

// An idle GPU has lowered its clocks and slowed its link, and needs load to raise them. Filling the
// first case's buffers has begun that.
constexpr double wake_up_seconds = 0.03;

// A GPU's runtime spins while it waits, so a thread without a CPU of its own sees the end of its
// work late, and a healthy GPU looks slow. A CPU device really is that slow.
bool can_run_lanes(const FlowMeasurement& flow, unsigned lanes) {
  return flow.context.cpus >= lanes || flow.context.own.device->memory_limits().shares_host_memory;
}

}  // namespace

// One job, from opening its devices to its outcomes. Each step returns whether all flows can go on.
class Harness::Measurement {
 public:
  Measurement(Harness& harness, const Job& job, Pace pace, const OnProgress& on_progress)
      : harness_(&harness),
        job_(&job),
        pace_(pace),
        devices_(job, *harness.backend_, *harness.host_, harness.devices_, on_progress) {
    for (const Flow& flow : job.flows) {
      const std::size_t device = job.devices.at(flow.device);
      const std::size_t position = is_concurrent() ? flows_.size() : device;
      flows_.emplace_back(flow.work, device, *harness.host_).context = {
          .host_buffers = &harness.host_buffers_,
          .is_concurrent = is_concurrent(),
          .position = static_cast<unsigned>(position)};
    }
  }

  std::vector<Outcome> run() {
    const bool is_sampled = open_all() && warm_up() && sample_directions() && sample();
    const bool is_verified = is_sampled && for_each([](FlowMeasurement& each) { each.conclude(); });
    const std::vector<Readings>& readings = devices_.finish_readings();
    std::vector<Outcome> outcomes;
    outcomes.reserve(flows_.size());
    for (const Flow& flow : job_->flows) {
      Outcome& outcome = outcomes.emplace_back(flows_[outcomes.size()].outcome);
      if (!is_sampled && outcome.status == Status::ok) {
        outcome.end_as(Status::skipped, "another device could not take part");
      } else if (is_verified && is_concurrent()) {
        outcome.extras.together_gb_per_s = together_gb_per_s_;
      }
      outcome.readings = readings[flow.device];
      outcome.peer_readings = flow.peer ? readings[*flow.peer] : Readings{};
    }
    return outcomes;
  }

 private:
  [[nodiscard]] bool is_concurrent() const { return job_->flows.size() > 1; }

  [[nodiscard]] bool all_are_ok() const {
    return std::ranges::all_of(flows_, &FlowMeasurement::is_ok);
  }

  bool for_each(const std::function<void(FlowMeasurement&)>& step) {
    for (FlowMeasurement& each : flows_) {
      each.attempt([&] { step(each); });
    }
    return all_are_ok();
  }

  bool open_all() {
    const auto bind_the_process = [&](const FlowMeasurement& each) {
      // Flows that run at once bind only their own threads. The process's other threads must not
      // stay where the last job put them.
      if (is_concurrent()) {
        const std::string& numa = each.work().numa;
        harness_->host_->bind(numa == "near" ? "any" : numa, each.device, false);
      }
    };
    std::size_t index = 0;
    return for_each(bind_the_process) &&
           for_each([&](FlowMeasurement& each) { open(each, index++); }) &&
           for_each([&](FlowMeasurement& each) { share_cpus(each); });
  }

  void open(FlowMeasurement& each, std::size_t index) {
    const Flow& flow = job_->flows[index];
    each.bind();
    each.context.own = devices_.access(flow.device, flow.work.numa);
    require_support(each.context.own.device->capabilities(), flow.work);
    if (flow.peer) {
      each.context.peer = devices_.access(*flow.peer, flow.work.numa);
      require_support(each.context.peer.device->capabilities(), flow.work);
      each.outcome.extras.direct_peer_access = devices_.has_direct_access(index);
    }
  }

  void share_cpus(FlowMeasurement& each) const {
    std::size_t sharers = 1;
    for (const FlowMeasurement& other : flows_) {
      if (&other != &each &&
          std::ranges::find_first_of(other.cpus, each.cpus) != other.cpus.end()) {
        ++sharers;
      }
    }
    each.context.cpus = static_cast<unsigned>(each.cpus.size() / sharers);
    if (!can_run_lanes(each, 1)) {
      each.outcome.end_as(
          Status::skipped,
          fmt::format("{} devices would share {} CPUs; give the job a CPU for each, near it",
                      sharers, each.cpus.size()));
    }
  }

  bool warm_up() {
    std::uint64_t reused_bytes = harness_->host_buffers_.keep_only_usable_by(
        flows_.front().work(), flows_.front().context.own.device);
    const bool are_awake = std::ranges::all_of(
        job_->devices, [&](std::size_t device) { return harness_->awake_.contains(device); });
    auto flow = job_->flows.begin();
    const bool is_warm = for_each([&](FlowMeasurement& each) {
      const std::size_t place = flow++->device;
      if (all_are_ok()) {
        if (is_concurrent()) {
          each.bind();
        }
        each.start(std::exchange(reused_bytes, 0));
        devices_.add_reading_under_load(
            place, each.warm_up(std::max(pace_.warm_up_seconds(), are_awake ? 0 : wake_up_seconds),
                                pace_));
      }
    });
    if (is_warm) {
      harness_->awake_.insert(job_->devices.begin(), job_->devices.end());
    }
    return is_warm;
  }

  // `owners` has the flow of each lane.
  std::vector<LaneResult> overlap(std::span<const Lane> lanes,
                                  std::span<FlowMeasurement* const> owners) {
    // The first device has idled while the others got ready.
    std::vector<LaneResult> results =
        sample_together(lanes, is_concurrent() ? wake_up_seconds : 0, pace_);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].error) {
        owners[i]->attempt([&] { std::rethrow_exception(results[i].error); });
      }
    }
    return results;
  }

  // Of the duplex flows: both directions run at once, and each is timed by itself.
  bool sample_directions() {
    std::vector<Lane> lanes;
    std::vector<FlowMeasurement*> owners;
    bool have_cpus = true;
    const bool is_ready = for_each([&](FlowMeasurement& each) {
      std::ranges::move(each.trial().direction_lanes(each.binder()), std::back_inserter(lanes));
      if (lanes.size() > owners.size() && !can_run_lanes(each, 2)) {
        have_cpus = false;
        each.outcome.placement_note = "timing each direction needs two CPUs for each device";
      }
      owners.resize(lanes.size(), &each);
    });
    if (!is_ready || lanes.empty() || !have_cpus) {
      return is_ready;
    }
    const auto results = overlap(lanes, owners);
    auto next = results.begin();
    return all_are_ok() && for_each([&](FlowMeasurement& each) {
             const auto next_gb_per_s = [&] {
               return static_cast<double>(each.work().bytes) / median(next++->samples) / 1e9;
             };
             if (contains(owners, &each)) {
               each.outcome.extras.forward_gb_per_s = next_gb_per_s();
               each.outcome.extras.reverse_gb_per_s = next_gb_per_s();
               each.trial().verify_tails();
             }
           });
  }

  bool sample() {
    std::vector<Lane> lanes;
    std::vector<FlowMeasurement*> owners;
    const bool is_ready = for_each([&](FlowMeasurement& each) {
      each.trial().poison();
      lanes.push_back(each.trial().lane(each.binder()));
      owners.push_back(&each);
    });
    if (!is_ready) {
      return false;
    }
    if (!is_concurrent()) {
      return for_each([&](FlowMeasurement& alone) {
        alone.outcome.samples = take_samples(lanes[0].time_batch, lanes[0].operations, pace_);
      });
    }
    const auto results = overlap(lanes, owners);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (flows_[i].is_ok()) {
        flows_[i].outcome.samples = results[i].samples;
      }
      together_gb_per_s_ += results[i].operations_per_second *
                            static_cast<double>(traffic_bytes(flows_[i].work())) / 1e9;
    }
    return all_are_ok();
  }

  Harness* harness_;
  const Job* job_;
  Pace pace_;
  JobDevices devices_;
  // After the devices, so that their buffers are freed first.
  std::deque<FlowMeasurement> flows_;
  double together_gb_per_s_ = 0;
};

std::vector<Outcome> Harness::measure(const Job& job, Pace pace, const OnProgress& on_progress) {
  return Measurement(*this, job, pace, on_progress).run();
}

}  // namespace gpubench
