#include "measure/harness.hpp"

#include <fmt/format.h>

#include <deque>
#include <iterator>

#include "core/statistics.hpp"
#include "device/host_pages.hpp"
#include "measure/memory_check.hpp"

namespace gpubench {
namespace {

constexpr double warm_up_seconds = 0.008;
// An idle GPU has lowered its clocks and slowed its link, and needs load to raise them. Filling the
// first case's buffers has begun that.
constexpr double wake_up_seconds = 0.03;

Outcome outcome_of_error(const Case& work, bool may_lack_memory) {
  try {
    throw;
  } catch (const Unsupported& error) {
    return {.status = Status::unsupported, .reason = error.what()};
  } catch (const OutOfMemory& error) {
    if (!may_lack_memory) {
      return {.status = Status::failed, .reason = error.what()};
    }
    return {.status = Status::skipped,
            .reason = fmt::format("too little memory: {}", error.what())};
  } catch (const WrongData& error) {
    return {.status = Status::failed,
            .reason = fmt::format("wrong data in {} {}", case_name(work), error.what()),
            .verified = false};
  } catch (const std::exception& error) {
    return {.status = Status::failed, .reason = error.what()};
  }
}

}  // namespace

Station Harness::OpenDevice::station_for(const Case& work) {
  // Threads keep the memory policy that they started with, and place the pages that they touch.
  if (!checker || numa != work.numa) {
    checker = std::make_unique<Checker>(*device);
    numa = work.numa;
  }
  return {.device = device.get(), .checker = checker.get()};
}

struct Harness::Participant {
  std::size_t device = 0;
  std::optional<Trial> trial;
  Outcome outcome;
  // Only while the case's buffers are being claimed. Any other lack of memory is the device's
  // fault.
  bool may_lack_memory = false;
};

// One case, from opening its devices to its outcomes.
class Harness::Measurement {
 public:
  Measurement(Harness& harness, Case work, std::span<const std::size_t> devices)
      : harness_(&harness), work_(std::move(work)), devices_(devices) {
    for (const std::size_t device : has_peer(work_) ? devices.first(1) : devices) {
      participants_.push_back({.device = device});
    }
  }

  std::vector<Outcome> run() {
    const bool is_sampled = for_all(&Measurement::prepare) && sample_directions() && sample();
    if (is_sampled) {
      for (Participant& participant : participants_) {
        attempt(participant, [&] { conclude(participant); });
      }
    }
    const bool all_are_ok = std::ranges::all_of(participants_, is_ok);
    std::vector<Outcome> outcomes;
    for (Participant& participant : participants_) {
      if (!is_sampled && is_ok(participant)) {
        participant.outcome = {.status = Status::skipped,
                               .reason = "another device could not take part"};
      } else if (all_are_ok && work_.together) {
        participant.outcome.extras.together_gb_per_s = together_gb_per_s_;
      }
      outcomes.push_back(std::move(participant.outcome));
    }
    return outcomes;
  }

 private:
  static bool is_ok(const Participant& participant) {
    return participant.outcome.status == Status::ok;
  }

  template <class Action>
  bool attempt(Participant& participant, const Action& action) {
    try {
      action();
    } catch (const std::exception&) {
      participant.outcome = outcome_of_error(work_, participant.may_lack_memory);
    }
    return is_ok(participant);
  }

  bool for_all(void (Measurement::*step)(Participant&)) {
    return std::ranges::all_of(participants_, [&](Participant& participant) {
      return attempt(participant, [&] { (this->*step)(participant); });
    });
  }

  Setting open(Participant& participant) {
    Setting setting{.host_buffers = &harness_->host_buffers_,
                    .position = static_cast<unsigned>(participant.device),
                    .participants = static_cast<unsigned>(participants_.size())};
    if (has_peer(work_)) {
      DevicePair pair = harness_->backend_->open_pair(devices_[0], devices_[1]);
      participant.outcome.extras.direct_peer_access = pair.has_direct_access;
      pair_[0].device = std::move(pair.first);
      pair_[1].device = std::move(pair.second);
      setting.own = pair_[0].station_for(work_);
      setting.peer = pair_[1].station_for(work_);
      return setting;
    }
    OpenDevice& open = harness_->devices_[participant.device];
    if (!open.device) {
      open.device = harness_->backend_->open(participant.device);
    }
    setting.own = open.station_for(work_);
    return setting;
  }

  void prepare(Participant& participant) {
    Host& host = *harness_->host_;
    participant.outcome.binding_note = host.bind(work_.numa, participant.device, work_.together);
    const Setting setting = open(participant);
    setting.own.device->require_support(work_);
    std::uint64_t reused = 0;
    if (&participant == &participants_.front()) {
      reused = setting.host_buffers->keep_only_what_serves(work_, setting.own.device);
    }

    participant.may_lack_memory = true;
    const auto free_bytes = host.free_memory_bytes();
    for (Device* device : {setting.own.device, setting.peer.device}) {
      if (device != nullptr) {
        require_memory(work_, device->memory_limits(),
                       free_bytes ? std::optional{*free_bytes + reused} : std::nullopt);
      }
    }
    Trial& trial = participant.trial.emplace(work_, setting);
    trial.start();
    participant.may_lack_memory = false;

    const bool was_asleep = harness_->awake_.insert(participant.device).second;
    trial.warm_up(was_asleep ? wake_up_seconds : warm_up_seconds);
  }

  // A lane's thread starts with the binding of whichever device was prepared last.
  [[nodiscard]] std::function<void()> binder_for(const Participant& participant) const {
    return [this, &participant] { harness_->host_->bind(work_.numa, participant.device, true); };
  }

  // The lanes are the participants', in order and as many for each. Null if one has failed.
  std::optional<std::vector<LaneResult>> overlap(const std::vector<Lane>& lanes) {
    std::vector<LaneResult> results = sample_together(lanes);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].error) {
        attempt(participants_[i * participants_.size() / results.size()],
                [&] { std::rethrow_exception(results[i].error); });
      }
    }
    return std::ranges::all_of(participants_, is_ok) ? std::optional{results} : std::nullopt;
  }

  bool sample_directions() {
    std::vector<Lane> lanes;
    for (const Participant& participant : participants_) {
      std::ranges::move(participant.trial.value().direction_lanes(binder_for(participant)),
                        std::back_inserter(lanes));
    }
    if (lanes.empty()) {
      return true;
    }
    const auto results = overlap(lanes);
    for (std::size_t i = 0; results && i < participants_.size(); ++i) {
      const auto gb_per_s = [&](std::size_t direction) {
        return static_cast<double>(work_.bytes) / median(results->at((2 * i) + direction).samples) /
               1e9;
      };
      participants_[i].outcome.extras.forward_gb_per_s = gb_per_s(0);
      participants_[i].outcome.extras.reverse_gb_per_s = gb_per_s(1);
      attempt(participants_[i], [&] { participants_[i].trial.value().verify_tails(); });
    }
    return std::ranges::all_of(participants_, is_ok);
  }

  bool sample() {
    std::vector<Lane> lanes;
    for (Participant& participant : participants_) {
      lanes.push_back(participant.trial.value().lane(binder_for(participant)));
    }
    if (!work_.together) {
      Participant& alone = participants_.front();
      return attempt(alone, [&] {
        alone.outcome.samples = take_samples(lanes[0].time_batch, lanes[0].operations);
      });
    }
    const auto results = overlap(lanes);
    for (std::size_t i = 0; results && i < participants_.size(); ++i) {
      participants_[i].outcome.samples = results->at(i).samples;
      together_gb_per_s_ +=
          results->at(i).operations_per_second * static_cast<double>(traffic_bytes(work_)) / 1e9;
    }
    return results.has_value();
  }

  void conclude(Participant& participant) const {
    const Trial& trial = participant.trial.value();
    trial.verify();
    Outcome& outcome = participant.outcome;
    if (work_.benchmark != Benchmark::launch) {
      outcome.verified = true;
    }
    for (const HostBuffer* buffer : trial.workload().host_buffers) {
      for (const unsigned node : harness_->host_->nodes_of(buffer->bytes().subspan(work_.offset))) {
        outcome.extras.host_numa_nodes.insert(node);
      }
      if (work_.memory == Memory::huge_pages && outcome.extras.huge_pages_granted != false) {
        outcome.extras.huge_pages_granted = is_in_huge_pages(*buffer);
      }
    }
  }

  Harness* harness_;
  Case work_;
  std::span<const std::size_t> devices_;
  std::array<OpenDevice, 2> pair_;
  std::deque<Participant> participants_;
  double together_gb_per_s_ = 0;
};

std::vector<Outcome> Harness::measure(const Case& work, std::span<const std::size_t> devices) {
  return Measurement(*this, work, devices).run();
}

}  // namespace gpubench
