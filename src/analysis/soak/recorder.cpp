#include "analysis/soak/recorder.hpp"

#include <algorithm>
#include <cmath>

#include <ranges>
#include "analysis/findings/diagnose.hpp"

namespace gpubench {
namespace {

// Of one GPU, and of all together. Each takes up to 700 bytes of the report.
constexpr std::size_t most_intervals_of_a_gpu = 512;
constexpr std::size_t most_intervals_of_all = 4096;

Interval interval_of(const std::string& id, const GpuLap& gpu, Moment moment, double seconds) {
  const Facts& reading = gpu.reading;
  Interval interval{.device = id,
                    .time = moment.time,
                    .start_seconds = moment.seconds,
                    .seconds = seconds,
                    .clock_mhz = reading.clock_mhz,
                    .memory_clock_mhz = reading.memory_clock_mhz,
                    .link_generation = reading.link_generation,
                    .link_width = reading.link_width,
                    .temperature_c = reading.temperature_c,
                    .power_w = reading.power_w,
                    .throttle_reasons = reading.throttle_reasons,
                    .errors = reading.errors_during_run};
  for (const Load load : all_loads) {
    if (const auto& rate = gpu.rates[load]) {
      interval.rates[load] = {.mean_gb_per_s = rate->gb_per_s, .lowest_gb_per_s = rate->gb_per_s};
    }
  }
  return interval;
}

}  // namespace

double lap_seconds_for(double duration_seconds) {
  return std::clamp(duration_seconds / 60, 0.1, 1.0);
}

SoakRecorder::SoakRecorder(Report checked, double duration_seconds)
    : report_(std::move(checked)),
      most_intervals_(std::clamp<std::size_t>(
          most_intervals_of_all / std::max<std::size_t>(1, report_.record.devices.size()), 1,
          most_intervals_of_a_gpu)),
      interval_seconds_(lap_seconds_for(duration_seconds)) {
  report_.complete = false;
  report_.record.soak = {.duration_seconds = duration_seconds};
  // The facts go on changing, so what is drawn from them is drawn again for each save.
  const std::vector<Finding> drawn = diagnose(report_.record, report_.elapsed_seconds.value_or(0));
  std::erase_if(report_.record.findings, [&](const Finding& finding) {
    return contains(drawn, finding.message, &Finding::message);
  });
}

std::vector<SoakEvent> SoakRecorder::add(const NodeLap& lap, std::time_t time) {
  const Moment moment{.time = time, .seconds = soak().loaded_seconds};
  std::vector<SoakEvent> events = lap.failures;
  for (SoakEvent& failure : events) {
    failure.time = time;
    failure.at_seconds = moment.seconds;
  }
  for (const DeviceInfo& device : report_.record.devices) {
    const std::string id = device.id();
    if (const auto gpu = lap.gpus.find(id); gpu != lap.gpus.end()) {
      std::ranges::move(watch(id, lap, moment), std::back_inserter(events));
      fold(interval_of(id, gpu->second, moment, lap.seconds));
    }
  }
  if (!lap.failures.empty()) {
    for (auto& [id, watch] : watches_) {
      watch.forget_rates();
    }
  }
  own_soak().loaded_seconds += lap.seconds;
  while (soak().loaded_seconds > interval_seconds_ * static_cast<double>(most_intervals_)) {
    widen();
  }
  std::erase_if(events, [&](const SoakEvent& event) { return !keep(event); });
  return events;
}

std::vector<SoakEvent> SoakRecorder::watch(const std::string& id, const NodeLap& lap,
                                           Moment moment) {
  const GpuLap& gpu = lap.gpus.at(id);
  DeviceInfo& device = *std::ranges::find(report_.record.devices, id, &DeviceInfo::id);
  GpuWatch& watch = watches_[id];
  std::vector<SoakEvent> events = watch.watch_state(device, gpu.reading, moment);
  // A CPU's rates tell of the host's other work.
  if (lap.seconds > 0 && lap.failures.empty() && device.kind != DeviceKind::cpu) {
    const bool are_links_shared = std::ranges::any_of(
        lap.gpus, [](const auto& each) { return each.second.reading.other_processes > 0U; });
    std::ranges::move(watch.watch_rates(gpu, are_links_shared, moment), std::back_inserter(events));
  }
  for (SoakEvent& event : events) {
    event.device = id;
  }
  device.facts.absorb(watch.lasting(gpu.reading));
  if (gpu.bytes > 0) {
    std::uint64_t& least = own_soak().walked_bytes.try_emplace(id, gpu.bytes).first->second;
    least = std::min(least, gpu.bytes);
  }
  return events;
}

// The first of its kind stays, unless a graver one follows. A sag gets its deepest loss.
bool SoakRecorder::keep(const SoakEvent& event) {
  std::vector<SoakEvent>& events = own_soak().events;
  const auto same = std::ranges::find_if(events, [&](const SoakEvent& other) {
    return std::tie(other.code, other.device, other.peer, other.load) ==
           std::tie(event.code, event.device, event.peer, event.load);
  });
  if (same != events.end()) {
    if (same->severity >= event.severity) {
      if (event.loss_percent > same->loss_percent) {
        same->loss_percent = event.loss_percent;
        same->evidence = event.evidence;
      }
      return false;
    }
    events.erase(same);
  }
  events.push_back(event);
  return true;
}

// An interval has the laps that begin in it. What is read without a lap goes into the last.
void SoakRecorder::fold(const Interval& interval) {
  std::vector<Interval>& timeline = own_soak().timeline;
  const auto newest_first = std::views::reverse(timeline);
  const auto last = std::ranges::find(newest_first, interval.device, &Interval::device);
  // The margin is for the rounding of a sum of laps.
  const auto number_of = [&](const Interval& each) {
    return std::floor((each.start_seconds / interval_seconds_) + 1e-6);
  };
  if (last != newest_first.end() &&
      (interval.seconds == 0 || number_of(*last) == number_of(interval))) {
    last->absorb(interval);
  } else if (interval.seconds > 0) {
    timeline.push_back(interval);
  }
}

void SoakRecorder::widen() {
  interval_seconds_ *= 2;
  for (const Interval& interval : std::exchange(own_soak().timeline, {})) {
    fold(interval);
  }
}

void SoakRecorder::conclude(std::time_t time) {
  for (const auto& [id, watch] : watches_) {
    if (watch.is_mostly_unjudged()) {
      keep({.code = Code::not_judged,
            .device = id,
            .time = time,
            .at_seconds = soak().loaded_seconds,
            .evidence = "for most of the soak its runner was kept off the CPU, or another process "
                        "was using it"});
    }
  }
  report_.complete = true;
}

Report SoakRecorder::report(double elapsed_seconds) const {
  Report report = report_;
  report.elapsed_seconds = std::round(elapsed_seconds * 1e3) / 1e3;
  add_missing_diagnoses(report);
  return report;
}

}  // namespace gpubench
