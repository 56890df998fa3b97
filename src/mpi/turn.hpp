#pragma once

#include "mpi/baton.hpp"

// What a rank does while it holds its host's baton. Nothing here calls MPI.
namespace gpubench::mpi {

// Adds the rank's survey if the baton lacks it. Otherwise measures the rank's share of the cases;
// the first rank also begins the report, and the last concludes it.
void take_turn(Baton& baton, int rank);

}  // namespace gpubench::mpi
