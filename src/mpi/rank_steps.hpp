#pragma once

#include <functional>

#include "mpi/host_state.hpp"

// What a rank does while it holds its host's state. Nothing here calls MPI.
namespace gpubench::mpi {

// Does the first of these that the state lacks: list the rank's devices; plan the host's run; run
// the rank's jobs, after which the last rank concludes the run. `on_tick` is called several times a
// second, and after each outcome.
void do_next_step(HostState& state, int rank, const std::function<void()>& on_tick);

}  // namespace gpubench::mpi
