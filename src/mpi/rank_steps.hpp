#pragma once

#include <functional>

#include "mpi/host_state.hpp"

// What a rank does while it holds its host's state. Nothing here calls MPI.
namespace gpubench::mpi {

// Does the first of these that the state lacks: the rank's inventory; the beginning of the report;
// the rank's share of the cases, after which the last rank concludes the report. `on_tick` is
// called several times a second.
void do_next_step(HostState& state, int rank, const std::function<void()>& on_tick);

// Puts the state's failures into the report.
void add_failures(const HostState& state, Report& report);

}  // namespace gpubench::mpi
