#pragma once

#include "kernels/common/launches.hpp"

// Each runs on the calling thread's current device, and returns when it is done. GCC's asynchronous
// queues cost more than they hide.
namespace gpubench::openacc_kernels {

void run(const launches::Launch& launch, bool is_gpu);

// Found by running a kernel, since the runtime may fall back to the CPU without saying so.
bool runs_on_the_host();

}  // namespace gpubench::openacc_kernels
