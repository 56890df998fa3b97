#include "library/context.hpp"

#include "backends/cuda/buffers.hpp"

namespace gpubench::library {

CUcontext current_context() {
  CUcontext context = nullptr;
  check_driver(driver_api().get_context(&context), "asking for the current context");
  return context;
}

void make_current(CUcontext context) {
  check_driver(driver_api().set_context(context), "switching to the memory's context");
}

CUcontext context_for(const Location& memory) {
  if (memory.context != nullptr) {
    return memory.context;
  }
  if (CUcontext callers = current_context()) {
    CUdevice ordinal = 0;
    check_driver(driver_api().get_device(&ordinal), "asking for the current GPU");
    if (ordinal == memory.ordinal) {
      return callers;
    }
  }
  const ContextScope restores_the_callers(current_context());
  cuda::select(memory.ordinal);
  return current_context();
}

ContextScope::ContextScope(CUcontext context) {
  make_current(context);
}

ContextScope::~ContextScope() {
  std::ignore = driver_->set_context(previous_);
}

void wait_for_callers_context(CUcontext context) {
  CUcontext callers = current_context();
  if (callers != nullptr && callers != context) {
    wait_for_stream(nullptr);
  }
}

void wait_for_stream(cudaStream_t stream) {
  cuda::check(cudaStreamSynchronize(stream), "waiting for the GPU");
}

cudaStreamCaptureMode keep_out_of_captures() {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cuda::check(cudaThreadExchangeStreamCaptureMode(&mode), "setting the thread's capture mode");
  return mode;
}

OutsideCaptures::~OutsideCaptures() {
  std::ignore = cudaThreadExchangeStreamCaptureMode(&previous_);
}

}  // namespace gpubench::library
