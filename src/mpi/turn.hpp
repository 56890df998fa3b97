#pragma once

#include <functional>

#include "mpi/baton.hpp"

// What a rank does while it holds its host's baton. Nothing here calls MPI.
namespace gpubench::mpi {

// Does the first of these that the baton lacks: the rank's survey; the beginning of the report; the
// rank's share of the cases, after which the last rank concludes the report. `on_tick` is called
// several times a second.
void take_turn(Baton& baton, int rank, const std::function<void()>& on_tick);

// Puts the baton's failures into the report.
void add_failures(const Baton& baton, Report& report);

}  // namespace gpubench::mpi
