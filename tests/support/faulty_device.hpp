#pragma once

#include "device/device.hpp"

namespace gpubench::test {

enum class Fault : std::uint8_t {
  none,
  drops_tail,
  lands_shifted,
  flips_a_bit,
  // The measured operation does nothing once its destination has been poisoned.
  stops_after_warm_up,
  // The same, but only after a few samples.
  stops_midway,
  // Like stops_after_warm_up, but the checker's uploads stop too, so the poison never lands.
  all_writes_stop,
  // Like stops_after_warm_up, but for uploads alone.
  uploads_stop,
  drops_every_other_kernel,
  // A download does nothing on a thread other than the one that made its queue, but for the first.
  stops_on_its_own_thread,
  // Nothing, but the device claims memory of its own.
  poses_as_gpu,
  reports_an_error,
  runs_out_of_memory_midway,
  cannot_reach_peers,
};
constexpr auto enum_names(Fault /*tag*/) {
  return names("none", "drops_tail", "lands_shifted", "flips_a_bit", "stops_after_warm_up",
               "stops_midway", "all_writes_stop", "uploads_stop", "drops_every_other_kernel",
               "stops_on_its_own_thread", "poses_as_gpu", "reports_an_error",
               "runs_out_of_memory_midway", "cannot_reach_peers");
}

inline constexpr std::size_t flipped_offset = 1000;

// Any number of devices like the host back end's, for one case. Device 0 spoils the operations that
// are measured.
std::unique_ptr<Backend> make_faulty_backend(Fault fault);

}  // namespace gpubench::test
