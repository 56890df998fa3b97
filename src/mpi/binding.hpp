#pragma once

#include "pipeline/run.hpp"

// The CPUs on which a rank measures. Its runners inherit them.
namespace gpubench::mpi {

// Launchers bind a rank to one core or one socket by default, which halves a staged copy's or a
// CPU's figures, and may be far from the GPU. A host's ranks take turns, so the calling process can
// have its whole cpuset. It takes that if it is the host's only rank, or has too few CPUs.
void widen_binding(bool is_only_rank);

// Adds the calling process's CPUs to the report, with a warning if they are too few.
void record_binding(Run& run, int rank);

}  // namespace gpubench::mpi
