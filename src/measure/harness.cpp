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
bool can_run_lanes(const FlowMeasurement& participant, unsigned lanes) {
  return participant.context.cpus >= lanes ||
         participant.context.own.device->memory_limits().shares_host_memory;
}

}  // namespace

DeviceAccess Harness::OpenDevice::access_for(const Case& work) {
  // Threads keep the memory policy that they started with, and place the pages that they touch.
  if (!checker || numa != work.numa) {
    checker = std::make_unique<Checker>(*device);
    numa = work.numa;
  }
  return {.device = device.get(), .checker = checker.get()};
}

// One case, from opening its devices to its outcomes. Each step returns whether all can go on.
class Harness::Measurement {
 public:
  Measurement(Harness& harness, Case work, std::span<const std::size_t> devices, Pace pace)
      : harness_(&harness), work_(std::move(work)), devices_(devices), pace_(pace) {
    for (const std::size_t device : has_peer(work_) ? devices.first(1) : devices) {
      flows_.emplace_back(work_, device, *harness.host_);
    }
  }

  std::vector<Outcome> run() {
    const bool is_sampled = open_all() && warm_up() && sample_directions() && sample();
    const bool is_verified = is_sampled && for_each([](FlowMeasurement& each) { each.conclude(); });
    std::vector<Outcome> outcomes;
    outcomes.reserve(flows_.size());
    for (FlowMeasurement& each : flows_) {
      if (!is_sampled && each.is_ok()) {
        each.outcome = {.status = Status::skipped, .reason = "another device could not take part"};
      } else if (is_verified && work_.together) {
        each.outcome.extras.together_gb_per_s = together_gb_per_s_;
      }
      outcomes.push_back(std::move(each.outcome));
    }
    return outcomes;
  }

 private:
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
      // Devices that work together bind only their own threads; the rest must not stay where the
      // last case put them.
      if (work_.together) {
        harness_->host_->bind(work_.numa == "near" ? "any" : work_.numa, each.device, false);
      }
    };
    return for_each(bind_the_process) && for_each([&](FlowMeasurement& each) { open(each); }) &&
           for_each([&](FlowMeasurement& each) { share_cpus(each); });
  }

  void open(FlowMeasurement& each) {
    each.bind();
    FlowContext& context = each.context;
    context.host_buffers = &harness_->host_buffers_;
    context.position = static_cast<unsigned>(each.device);
    if (has_peer(work_)) {
      DevicePair pair = harness_->backend_->open_pair(devices_[0], devices_[1]);
      each.outcome.extras.direct_peer_access = pair.has_direct_access;
      pair_[0].device = std::move(pair.first);
      pair_[1].device = std::move(pair.second);
      context.own = pair_[0].access_for(work_);
      context.peer = pair_[1].access_for(work_);
    } else {
      OpenDevice& open = harness_->devices_[each.device];
      if (!open.device) {
        open.device = harness_->backend_->open(each.device);
      }
      context.own = open.access_for(work_);
    }
    context.own.device->require_support(work_);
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
      each.outcome = {.status = Status::skipped,
                      .reason = fmt::format(
                          "{} devices would share {} CPUs; give the job a CPU for each, near it",
                          sharers, each.cpus.size())};
    }
  }

  bool warm_up() {
    std::uint64_t reused_bytes =
        harness_->host_buffers_.keep_only_usable_by(work_, flows_.front().context.own.device);
    const bool are_awake = std::ranges::all_of(
        devices_, [&](std::size_t device) { return harness_->awake_.contains(device); });
    const bool is_warm = for_each([&](FlowMeasurement& each) {
      if (all_are_ok()) {
        if (work_.together) {
          each.bind();
        }
        each.start(std::exchange(reused_bytes, 0));
        each.warm_up(std::max(pace_.warm_up_seconds(), are_awake ? 0 : wake_up_seconds), pace_);
      }
    });
    if (is_warm) {
      harness_->awake_.insert(devices_.begin(), devices_.end());
    }
    return is_warm;
  }

  // The lanes are the participants', in order and as many for each.
  std::vector<LaneResult> overlap(const std::vector<Lane>& lanes) {
    // The first device has idled while the others got ready.
    std::vector<LaneResult> results =
        sample_together(lanes, work_.together ? wake_up_seconds : 0, pace_);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].error) {
        flows_[i * flows_.size() / results.size()].attempt(
            [&] { std::rethrow_exception(results[i].error); });
      }
    }
    return results;
  }

  bool sample_directions() {
    std::vector<Lane> lanes;
    bool have_cpus = true;
    const bool is_ready = for_each([&](FlowMeasurement& each) {
      std::ranges::move(each.trial().direction_lanes(each.binder()), std::back_inserter(lanes));
      if (!lanes.empty() && !can_run_lanes(each, 2)) {
        have_cpus = false;
        each.outcome.placement_note = "timing each direction needs two CPUs for each device";
      }
    });
    if (!is_ready || lanes.empty() || !have_cpus) {
      return is_ready;
    }
    const auto results = overlap(lanes);
    auto next = results.begin();
    const auto next_gb_per_s = [&] {
      return static_cast<double>(work_.bytes) / median(next++->samples) / 1e9;
    };
    return all_are_ok() && for_each([&](FlowMeasurement& each) {
             each.outcome.extras.forward_gb_per_s = next_gb_per_s();
             each.outcome.extras.reverse_gb_per_s = next_gb_per_s();
             each.trial().verify_tails();
           });
  }

  bool sample() {
    std::vector<Lane> lanes;
    const bool is_ready = for_each([&](FlowMeasurement& each) {
      each.trial().poison();
      lanes.push_back(each.trial().lane(each.binder()));
    });
    if (!is_ready) {
      return false;
    }
    if (!work_.together) {
      return for_each([&](FlowMeasurement& alone) {
        alone.outcome.samples = take_samples(lanes[0].time_batch, lanes[0].operations, pace_);
      });
    }
    const auto results = overlap(lanes);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (flows_[i].is_ok()) {
        flows_[i].outcome.samples = results[i].samples;
      }
      together_gb_per_s_ +=
          results[i].operations_per_second * static_cast<double>(traffic_bytes(work_)) / 1e9;
    }
    return all_are_ok();
  }

  Harness* harness_;
  Case work_;
  std::span<const std::size_t> devices_;
  Pace pace_;
  std::array<OpenDevice, 2> pair_;
  std::deque<FlowMeasurement> flows_;
  double together_gb_per_s_ = 0;
};

std::vector<Outcome> Harness::measure(const Case& work, std::span<const std::size_t> devices,
                                      Pace pace) {
  return Measurement(*this, work, devices, pace).run();
}

}  // namespace gpubench
