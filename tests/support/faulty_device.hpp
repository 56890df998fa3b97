#pragma once

#include "device/device.hpp"

namespace gpubench::test {

enum class Fault : std::uint8_t {
  drops_tail,
  lands_shifted,
  flips_a_bit,
  // The measured operation does nothing once its destination has been poisoned.
  stops_after_warm_up,
  // The same, but only after a few samples.
  stops_midway,
  // Like stops_after_warm_up, but the checker's uploads stop too, so the poison never lands.
  all_writes_stop,
  reports_an_error,
};
constexpr auto enum_names(Fault /*tag*/) {
  return names("drops_tail", "lands_shifted", "flips_a_bit", "stops_after_warm_up", "stops_midway",
               "all_writes_stop", "reports_an_error");
}

inline constexpr std::size_t flipped_offset = 1000;

// Spoils the measured operations of one case. `device` must do its work before its calls return.
std::unique_ptr<Device> with_fault(std::unique_ptr<Device> device, Fault fault);

}  // namespace gpubench::test
