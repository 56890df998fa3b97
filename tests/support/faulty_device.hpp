#pragma once

#include "device/device.hpp"

namespace gpubench::test {

// clang-format off
enum class Fault : std::uint8_t {
  none,

  // Of every measured operation.
  drops_tail, lands_shifted, flips_a_bit,
  // Of some of them.
  drops_every_second, drops_every_tenth, drops_all_but_the_first,
  mostly_moves_the_head, mostly_moves_the_tail,
  // Moves only both ends of every operation but the last of a batch, which leaves the right data.
  // Only a GPU's times can show that, so the device claims processors of its own.
  leaves_out_what_is_overwritten,
  // The same, but only one end.
  cuts_tails_but_the_last, cuts_heads_but_the_last,
  // Once, in the last operation of a batch in the middle of the samples.
  flips_a_bit_once,
  stops_after_warm_up,
  // The same, but only after a few samples.
  stops_midway,
  // The same, and the checker's uploads stop too, so the poison never lands.
  all_writes_stop,
  // Does nothing on a thread other than the one that made its queue, but for the first time.
  stops_on_its_own_thread,
  // Flips a bit of the source after the warm-up.
  source_decays,

  // Of copies in pieces: two in the middle change places, or the list is ignored.
  swaps_two_pieces, ignores_the_order,
  // Of rows: one byte too many of each, or a plain copy over the gaps too.
  overruns_rows, copies_the_gaps,

  // Of the kernel that compares.
  checker_sees_only_the_head, checker_never_runs, has_no_checking_kernels,

  // Nothing, but the device claims memory and processors of its own.
  poses_as_gpu,
  // Nothing, but each wait takes 2 ms more, as when a device's threads queue for a busy CPU.
  wakes_late,
  reports_an_error, runs_out_of_memory_midway, cannot_reach_peers,
};
constexpr auto enum_names(Fault /*tag*/) {
  return names("none", "drops_tail", "lands_shifted", "flips_a_bit", "drops_every_second",
               "drops_every_tenth", "drops_all_but_the_first", "mostly_moves_the_head",
               "mostly_moves_the_tail", "leaves_out_what_is_overwritten", "cuts_tails_but_the_last",
               "cuts_heads_but_the_last", "flips_a_bit_once", "stops_after_warm_up", "stops_midway",
               "all_writes_stop", "stops_on_its_own_thread", "source_decays",
               "swaps_two_pieces", "ignores_the_order", "overruns_rows", "copies_the_gaps",
               "checker_sees_only_the_head", "checker_never_runs", "has_no_checking_kernels",
               "poses_as_gpu", "wakes_late", "reports_an_error", "runs_out_of_memory_midway",
               "cannot_reach_peers");
}
// clang-format on

inline constexpr std::array faults_of_repetitions{
    Fault::drops_every_second, Fault::drops_every_tenth, Fault::drops_all_but_the_first,
    Fault::mostly_moves_the_head, Fault::mostly_moves_the_tail};

enum class Command : std::uint8_t { upload, download, copy, kernel };

inline constexpr std::size_t flipped_offset = 1000;

// The device, for one case, with a fault in the commands that are measured, or in one kind of them.
// The checker's commands are left alone, so that it is the fault which fails the case.
std::unique_ptr<Device> with_fault(std::unique_ptr<Device> device, Fault fault,
                                   std::optional<Command> only = std::nullopt);

}  // namespace gpubench::test
