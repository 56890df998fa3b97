#pragma once

#include <cuda_runtime_api.h>

#include "base/resource.hpp"
#include "library/allocation.hpp"

namespace gpubench::library {

// Null if the calling thread has none.
CUcontext current_context();
void make_current(CUcontext context);

// The context in which to work on that memory: the one that allocated it. Memory that belongs to
// none is worked on in the caller's, if that is on the same GPU, and else in the GPU's primary one.
CUcontext context_for(const Location& memory);

// Makes a context the calling thread's current one, and gives the program its own back.
class ContextScope : public Resource {
 public:
  explicit ContextScope(CUcontext context);
  ~ContextScope() override;

 private:
  const DriverApi* driver_ = &driver_api();
  CUcontext previous_ = current_context();
};

// Each context has a default stream of its own. The caller may have queued work on the memory in
// its current context as well as in `context`, so a call that works in the latter waits here first.
void wait_for_callers_context(CUcontext context);

void wait_for_stream(cudaStream_t stream);

// While one thread captures a graph, CUDA forbids the others to wait or allocate, unless they say
// that their work is no part of it. Returns the mode that the calling thread had.
cudaStreamCaptureMode keep_out_of_captures();

class OutsideCaptures : public Resource {
 public:
  OutsideCaptures() = default;
  ~OutsideCaptures() override;

 private:
  cudaStreamCaptureMode previous_ = keep_out_of_captures();
};

}  // namespace gpubench::library
