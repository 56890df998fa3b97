#include "model/facts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/names.hpp"

namespace gpubench {
namespace {

// Gigatransfers a second on one lane, less the line code; by generation, from 1.
constexpr std::array lane_gbit_per_s{2.5 * 8 / 10,     5.0 * 8 / 10,     8.0 * 128 / 130,
                                     16.0 * 128 / 130, 32.0 * 128 / 130, 64.0 * 242 / 256};

// Healthy cards meet their power cap, and sites set clocks on purpose.
constexpr auto harmless_reasons =
    names("power_cap", "clock_setting", "sync_boost", "display_clock");

// The latest reading that says something other than "none" holds.
void absorb_state(std::optional<std::string>& state, const std::optional<std::string>& reading) {
  if (reading.value_or("none") != "none") {
    state = reading;
  }
}

void absorb_errors(Facts& facts, const Facts& reading) {
  absorb_state(facts.row_remapping, reading.row_remapping);
  absorb_state(facts.recovery_action, reading.recovery_action);
  if (facts.error_totals && reading.error_totals) {
    for (const auto& [name, count] : *reading.error_totals) {
      (*facts.error_totals)[name] = std::max((*facts.error_totals)[name], count);
    }
  }
  if (facts.errors_during_run && reading.errors_during_run) {
    add_errors(*facts.errors_during_run, *reading.errors_during_run);
  }
  if (facts.xids && reading.xids) {
    facts.xids->insert(reading.xids->begin(), reading.xids->end());
  }
}

std::optional<double> slowest(std::optional<double> own, const Facts& facts,
                              std::optional<double> (PciHop::*speed)() const) {
  if (own && facts.pcie_path && !facts.host_nvlink_gb_per_s) {
    for (const PciHop& hop : *facts.pcie_path) {
      own = std::min(*own, (hop.*speed)().value_or(*own));
    }
  }
  return own;
}

}  // namespace

std::optional<double> pcie_gb_per_s(std::optional<unsigned> generation,
                                    std::optional<unsigned> width) {
  if (!generation || !width || *generation == 0 || *generation > lane_gbit_per_s.size() ||
      *width == 0) {
    return std::nullopt;
  }
  return lane_gbit_per_s.at(*generation - 1) * *width / 8;
}

std::optional<double> PciHop::limit_gb_per_s() const {
  return pcie_gb_per_s(max_generation, max_width);
}

std::optional<double> PciHop::gb_per_s() const {
  return pcie_gb_per_s(generation, width);
}

void Facts::absorb(const Facts& reading) {
  // A clock that was low at another moment, as while the card woke, was not held back.
  const auto rank = [](const Facts& facts) {
    return std::pair{!facts.throttle_reasons || facts.throttle_reasons->empty(), facts.clock_mhz};
  };
  if (reading.clock_mhz && rank(reading) < rank(*this)) {
    clock_mhz = reading.clock_mhz;
  }
  absorb_errors(*this, reading);
  for_each_fact([&](const char* /*key*/, auto member) {
    if (!(this->*member)) {
      this->*member = reading.*member;
    }
  });
  // Some cards lower even the speed that they advertise while they idle.
  for (const auto member : {&Facts::link_generation, &Facts::link_width, &Facts::link_max_width,
                            &Facts::link_max_generation, &Facts::memory_clock_mhz,
                            &Facts::other_processes, &Facts::temperature_c}) {
    this->*member = std::max(this->*member, reading.*member);
  }
  power_w = std::max(power_w, reading.power_w);
  slowdown_repeated = std::max(slowdown_repeated, reading.slowdown_repeated);
  if (throttle_reasons && reading.throttle_reasons) {
    throttle_reasons->insert(reading.throttle_reasons->begin(), reading.throttle_reasons->end());
  }
}

bool Facts::has_slowdown() const {
  return throttle_reasons && !std::ranges::all_of(*throttle_reasons, [](const auto& reason) {
           return contains(harmless_reasons, reason);
         });
}

std::optional<double> Facts::link_limit_gb_per_s() const {
  if (host_nvlink_gb_per_s > 0.0) {
    return host_nvlink_gb_per_s;
  }
  // A link that runs above its maximum shows that the maximum is not the real one.
  if (link_generation > link_max_generation || link_width > link_max_width) {
    return std::nullopt;
  }
  return pcie_gb_per_s(link_max_generation, link_max_width);
}

std::optional<double> Facts::link_gb_per_s() const {
  return pcie_gb_per_s(link_generation, link_width);
}

std::optional<double> Facts::path_limit_gb_per_s() const {
  return slowest(link_limit_gb_per_s(), *this, &PciHop::limit_gb_per_s);
}

std::optional<double> Facts::path_gb_per_s() const {
  const auto own = link_gb_per_s();
  return slowest(own ? own : link_limit_gb_per_s(), *this, &PciHop::gb_per_s);
}

const PciHop* Facts::narrowest_hop() const {
  const auto own = link_limit_gb_per_s();
  const auto least = slowest(own, *this, &PciHop::gb_per_s);
  return least < own ? &*std::ranges::find(pcie_path.value(), least, &PciHop::gb_per_s) : nullptr;
}

std::optional<double> Facts::card_limit_gb_per_s() const {
  if (!card_max_generation && !link_max_generation) {
    return std::nullopt;
  }
  // A link that has run faster than the card claims to be proves the claim wrong.
  const unsigned generation =
      std::max({card_max_generation.value_or(lane_gbit_per_s.size()),
                link_max_generation.value_or(0), link_generation.value_or(0)});
  const unsigned width = std::max(
      {card_max_width.value_or(widest_card), link_max_width.value_or(0), link_width.value_or(0)});
  return pcie_gb_per_s(generation, width);
}

std::size_t Facts::nvlinks_present() const {
  return nvlink_ends ? nvlink_ends->size() : 0;
}

std::size_t Facts::nvlinks_up() const {
  return nvlinks_present() - nvlinks_to(nvlink_end::down);
}

std::size_t Facts::nvlinks_to(std::string_view end) const {
  return nvlink_ends ? static_cast<std::size_t>(std::ranges::count(*nvlink_ends, end)) : 0;
}

std::optional<std::string> link_text(std::optional<unsigned> generation,
                                     std::optional<unsigned> width) {
  if (!generation || !width) {
    return std::nullopt;
  }
  return fmt::format("PCIe {} x{}", *generation, *width);
}

std::string clock_text(unsigned mhz, std::optional<unsigned> max_mhz) {
  return max_mhz && mhz < *max_mhz ? fmt::format("{} of {} MHz", mhz, *max_mhz)
                                   : fmt::format("{} MHz", mhz);
}

}  // namespace gpubench
