#pragma once

#include <sys/types.h>

#include "base/descriptor.hpp"
#include "base/resource.hpp"
#include "mpi/host_state.hpp"

namespace gpubench::mpi {

// A process that takes a rank's turns for it. A turn starts runners, and MPI libraries do not
// promise to survive a fork, so this must be made before MPI starts. If the rank dies, it saves the
// report and ends.
class WorkerProcess : public Resource {
 public:
  WorkerProcess();
  ~WorkerProcess() override;

  // Sleeps until the turn is over. If the process dies or stalls, that is among the state's
  // failures.
  void do_next_step(HostState& state, int rank);

 private:
  Descriptor socket_;
  pid_t process_ = 0;
  bool is_lost_ = false;
};

}  // namespace gpubench::mpi
