#include "model/soak.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/time.hpp"

namespace gpubench {

std::string_view load_text(Load load) {
  constexpr ByLoad<std::string_view> texts{
      {"the work in its memory", "its copies with the host", "its copies with peers"}};
  return texts[load];
}

void Interval::absorb(const Interval& later) {
  const double later_share = later.seconds / (seconds + later.seconds);
  seconds += later.seconds;
  for (const Load load : all_loads) {
    const auto& more = later.rates[load];
    if (auto& rate = rates[load]; rate && more) {
      rate = {.mean_gb_per_s = std::lerp(rate->mean_gb_per_s, more->mean_gb_per_s, later_share),
              .lowest_gb_per_s = std::min(rate->lowest_gb_per_s, more->lowest_gb_per_s)};
    } else if (more) {
      rate = more;
    }
  }
  for (const auto member : {&Interval::clock_mhz, &Interval::memory_clock_mhz,
                            &Interval::link_generation, &Interval::link_width}) {
    if (later.*member && later.*member < this->*member) {
      this->*member = later.*member;
    }
  }
  temperature_c = std::max(temperature_c, later.temperature_c);
  power_w = std::max(power_w, later.power_w);
  if (throttle_reasons && later.throttle_reasons) {
    throttle_reasons->insert(later.throttle_reasons->begin(), later.throttle_reasons->end());
  }
  if (errors && later.errors) {
    add_errors(*errors, *later.errors);
  }
  for_each_interval_reading([&](const char* /*key*/, auto member) {
    if (!(this->*member)) {
      this->*member = later.*member;
    }
  });
}

std::string SoakEvent::text() const {
  return fmt::format("at {} ({}): {}", span_text(at_seconds), time_text(time), evidence);
}

}  // namespace gpubench
