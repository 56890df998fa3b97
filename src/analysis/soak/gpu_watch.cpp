#include "analysis/soak/gpu_watch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <cmath>
#include "analysis/check/symptom.hpp"
#include "analysis/findings/card.hpp"
#include "analysis/findings/errors.hpp"
#include "base/statistics.hpp"
#include "base/time.hpp"

namespace gpubench {
namespace {

struct SagRule {
  // So many are taken together, by their median: at first, and from then on.
  std::size_t first_laps = 0;
  std::size_t laps = 0;
  Shares shares;
};

// A card has its memory to itself. The link to the host shares the host's memory with whatever else
// runs there, and has been seen to wander by 30%; a link that loses a generation loses 50%.
constexpr ByLoad<SagRule> sag_rules{
    {{{.first_laps = 3, .laps = 5, .shares = {.fault = 0.9, .warning = 0.95}},
      {.first_laps = 9, .laps = 15, .shares = {.fault = 0.6, .warning = 0.75}},
      {.first_laps = 5, .laps = 9, .shares = {.fault = 0.75, .warning = 0.9}}}}};
// A healthy card is faster until its power cap has set in.
constexpr double settling_seconds = 2;
// Two slowdowns that are further apart are not one that repeats.
constexpr double seconds_of_a_repeat = 3600;

// A wait is a stall if it takes so many times the usual one, and that much more.
constexpr double stall_factor = 4;
constexpr double stall_seconds = 1;

// A link may be read while it trains again, and at its power cap a healthy H200 shows a third of
// its clock for a moment. Either counts if it is read so many times running.
constexpr unsigned lasting_laps = 3;

SoakEvent event_at(Moment moment, FindingCode code, std::string evidence) {
  return {.code = std::move(code),
          .time = moment.time,
          .at_seconds = moment.seconds,
          .evidence = std::move(evidence)};
}

std::optional<SoakEvent> watch_nvlinks(const Facts& at_first, const Facts& reading, Moment moment) {
  if (reading.nvlinks_present() == at_first.nvlinks_present() &&
      reading.nvlinks_up() < at_first.nvlinks_up()) {
    return event_at(
        moment, Code::nvlink_down,
        fmt::format("{} of its {} NVLinks went down", at_first.nvlinks_up() - reading.nvlinks_up(),
                    at_first.nvlinks_up()));
  }
  if (at_first.fabric_state == "completed" &&
      reading.fabric_state.value_or("completed") != "completed") {
    return event_at(moment, Code::fabric_not_ready,
                    "its fabric's state became " + reading.fabric_state.value());
  }
  return std::nullopt;
}

std::optional<SoakEvent> watch_processes(const Facts& reading, Moment moment) {
  if (reading.other_processes.value_or(0) == 0) {
    return std::nullopt;
  }
  SoakEvent event = event_at(moment, Code::gpu_shared, "another process began to use the GPU");
  event.severity = Severity::warning;
  return event;
}

}  // namespace

std::vector<SoakEvent> RateWatch::add(const LapRate& rate, Moment moment) {
  std::vector<SoakEvent> events;
  start_seconds_ = start_seconds_.value_or(moment.seconds);
  const double wait = rate.longest_wait_seconds;
  usual_wait_seconds_ = std::min(wait, usual_wait_seconds_.value_or(wait));
  if (wait > (stall_factor * *usual_wait_seconds_) + stall_seconds) {
    events.push_back(event_at(moment, Code::rate_stalled,
                              fmt::format("{} stood still: a step of {:.0f} ms took {:.1f} s",
                                          load_text(load_), *usual_wait_seconds_ * 1e3, wait)));
  } else if (moment.seconds < *start_seconds_ + settling_seconds) {
    return events;
  } else if (first_rates_.size() < sag_rules[load_].first_laps) {
    first_rates_.push_back(rate.gb_per_s);
    first_own_rates_.push_back(rate.own_gb_per_s);
  } else {
    // The memory is not to blame if only the links' part of its traffic fell, nor if they took
    // more.
    latest_.push_back({.share = std::max(rate.gb_per_s / median(first_rates_),
                                         rate.own_gb_per_s / median(first_own_rates_)),
                       .moment = moment});
    if (latest_.size() > sag_rules[load_].laps) {
      latest_.pop_front();
    }
    if (auto sag = find_sag()) {
      events.push_back(std::move(*sag));
    }
  }
  for (SoakEvent& event : events) {
    event.load = load_;
  }
  return events;
}

std::optional<SoakEvent> RateWatch::find_sag() const {
  const std::size_t laps = sag_rules[load_].laps;
  const Shares shares = sag_rules[load_].shares;
  if (latest_.size() < laps) {
    return std::nullopt;
  }
  std::vector<double> latest_shares(laps);
  std::ranges::transform(latest_, latest_shares.begin(), &Sample::share);
  const double share = median(latest_shares);
  if (share >= shares.warning) {
    return std::nullopt;
  }
  const bool is_a_fault = share < shares.fault;
  const auto first_low = std::ranges::find_if(latest_, [&](const Sample& each) {
    return each.share < (is_a_fault ? shares.fault : shares.warning);
  });
  SoakEvent event = event_at(first_low->moment, Code::rate_sagged,
                             fmt::format("{} fell by {:.0f}% from {:.1f} GB/s", load_text(load_),
                                         100 * (1 - share), median(first_rates_)));
  event.loss_percent = std::round(1000 * (1 - share)) / 10;
  event.severity = is_a_fault ? Severity::error : Severity::warning;
  return event;
}

// Each minute is held to the limits of a check, so that hours without errors cannot hide a burst.
std::vector<SoakEvent> GpuWatch::watch_errors(const DeviceInfo& device, Facts reading,
                                              Moment moment) {
  constexpr double minute = seconds_per_minute;
  ErrorCounts risen = reading.errors_during_run.value_or(ErrorCounts{});
  std::erase_if(risen, [](const auto& count) { return count.second == 0; });
  if (!risen.empty()) {
    last_minute_.emplace_back(moment.seconds, std::move(risen));
  }
  while (!last_minute_.empty() && last_minute_.front().first <= moment.seconds - minute) {
    last_minute_.pop_front();
  }
  ErrorCounts& rises = reading.errors_during_run.emplace();
  for (const auto& [seconds, counts] : last_minute_) {
    add_errors(rises, counts);
  }
  std::vector<SoakEvent> events;
  for (const Finding& finding : diagnose_errors(
           {.backend = device.backend, .index = device.index, .facts = std::move(reading)},
           minute)) {
    if (finding.code != Code::earlier_errors) {
      events.push_back(event_at(moment, finding.code, finding.evidence.value()));
    }
  }
  return events;
}

// As in a check, a slowdown is a fault only if it repeats.
std::optional<SoakEvent> GpuWatch::watch_clocks(const DeviceInfo& device, Facts reading,
                                                Moment moment) {
  clocks_mhz_.push_back(reading.clock_mhz);
  if (clocks_mhz_.size() > lasting_laps) {
    clocks_mhz_.pop_front();
  }
  if (!reading.has_slowdown()) {
    slowed_since_.reset();
    return std::nullopt;
  }
  slowed_since_ = slowed_since_.value_or(moment);
  reading.max_clock_mhz = device.facts.max_clock_mhz;
  const std::string heat =
      reading.temperature_c ? fmt::format(" and {} C", *reading.temperature_c) : "";
  const std::vector<Finding> findings = diagnose_card({.facts = std::move(reading)});
  const auto found = std::ranges::find(findings, FindingCode{Code::throttled}, &Finding::code);
  SoakEvent event = event_at(*slowed_since_, Code::throttled, found->evidence.value() + heat);
  const auto before = std::exchange(last_slowed_seconds_, moment.seconds);
  has_slowdown_repeated_ |= before && moment.seconds - *before <= seconds_of_a_repeat;
  event.severity = has_slowdown_repeated_ ? Severity::error : Severity::warning;
  return event;
}

std::optional<SoakEvent> GpuWatch::watch_link(const Facts& best, const Facts& reading,
                                              Moment moment) {
  if (!reading.link_gb_per_s() || reading.link_gb_per_s() >= best.link_gb_per_s()) {
    weak_laps_ = 0;
    return std::nullopt;
  }
  if (++weak_laps_ == 1) {
    weak_since_ = moment;
  }
  if (weak_laps_ < lasting_laps) {
    return std::nullopt;
  }
  return event_at(weak_since_,
                  reading.link_width < best.link_width ? Code::link_narrow : Code::link_slow,
                  fmt::format("its link fell from {} to {}",
                              link_text(best.link_generation, best.link_width).value(),
                              link_text(reading.link_generation, reading.link_width).value()));
}

std::vector<SoakEvent> GpuWatch::watch_state(const DeviceInfo& device, const Facts& reading,
                                             Moment moment) {
  std::vector<SoakEvent> events = watch_errors(device, reading, moment);
  for (auto event :
       {watch_clocks(device, reading, moment), watch_link(device.facts, reading, moment),
        watch_nvlinks(device.facts, reading, moment), watch_processes(reading, moment)}) {
    if (event) {
      events.push_back(std::move(*event));
    }
  }
  return events;
}

std::vector<SoakEvent> GpuWatch::watch_rates(const GpuLap& lap, bool are_links_shared,
                                             Moment moment) {
  ++laps_;
  std::vector<SoakEvent> events;
  // A rate beside another process says nothing of the card.
  if (lap.reading.other_processes > 0U) {
    return events;
  }
  judged_laps_ += lap.rates[Load::memory] ? 1U : 0U;
  for (const Load load : all_loads) {
    if (const auto& rate = lap.rates[load]; rate && (load == Load::memory || !are_links_shared)) {
      std::ranges::move(rates_.try_emplace(load, load).first->second.add(*rate, moment),
                        std::back_inserter(events));
    }
  }
  return events;
}

Facts GpuWatch::lasting(Facts reading) const {
  // It would excuse the figures of the opening check, which were taken before it came.
  reading.other_processes.reset();
  if (reading.has_slowdown()) {
    reading.slowdown_repeated = has_slowdown_repeated_;
  } else if (clocks_mhz_.size() < lasting_laps) {
    reading.clock_mhz.reset();
  } else if (reading.clock_mhz) {
    reading.clock_mhz = std::ranges::max(clocks_mhz_);
  }
  return reading;
}

void GpuWatch::forget_rates() {
  rates_.clear();
}

}  // namespace gpubench
