#pragma once

#include <sys/types.h>

#include "core/descriptor.hpp"
#include "core/resource.hpp"
#include "mpi/baton.hpp"

namespace gpubench::mpi {

// A process that takes a rank's turns for it. A turn starts runners, and MPI libraries do not
// promise to survive a fork, so this must be made before MPI starts. If the rank dies, it saves the
// report and ends.
class Deputy : public Resource {
 public:
  Deputy();
  ~Deputy() override;

  // Sleeps until the turn is over. If the process dies or stalls, that is among the baton's
  // failures.
  void take_turn(Baton& baton, int rank);

 private:
  Descriptor socket_;
  pid_t process_ = 0;
  bool is_lost_ = false;
};

}  // namespace gpubench::mpi
