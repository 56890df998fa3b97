#include "model/facts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace gpubench {
namespace {

// Gigatransfers a second on one lane, less the line code; by generation, from 1.
constexpr std::array lane_gbit_per_s{2.5 * 8 / 10,     5.0 * 8 / 10,     8.0 * 128 / 130,
                                     16.0 * 128 / 130, 32.0 * 128 / 130, 64.0 * 242 / 256};

std::optional<double> pcie_gb_per_s(std::optional<unsigned> generation,
                                    std::optional<unsigned> width) {
  if (!generation || !width || *generation == 0 || *generation > lane_gbit_per_s.size() ||
      *width == 0) {
    return std::nullopt;
  }
  return lane_gbit_per_s.at(*generation - 1) * *width / 8;
}

}  // namespace

void Facts::absorb(const Facts& reading) {
  for_each_fact([&](const char* /*key*/, auto member) {
    if (!(this->*member)) {
      this->*member = reading.*member;
    }
  });
  // Some cards lower even the speed that they advertise while they idle.
  for (const auto member :
       {&Facts::link_generation, &Facts::link_width, &Facts::link_max_width,
        &Facts::link_max_generation, &Facts::memory_clock_mhz, &Facts::other_processes}) {
    this->*member = std::max(this->*member, reading.*member);
  }
  if (reading.clock_mhz) {
    clock_mhz = std::min(clock_mhz, reading.clock_mhz);
  }
  if (throttle_reasons && reading.throttle_reasons) {
    throttle_reasons->insert(reading.throttle_reasons->begin(), reading.throttle_reasons->end());
  }
}

std::optional<double> Facts::link_limit_gb_per_s() const {
  // A link that runs above its maximum shows that the maximum is not the real one.
  if (link_generation > link_max_generation || link_width > link_max_width) {
    return std::nullopt;
  }
  return pcie_gb_per_s(link_max_generation, link_max_width);
}

std::optional<double> Facts::link_gb_per_s() const {
  return pcie_gb_per_s(link_generation, link_width);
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
