#pragma once

#include "backends/opencl/programs.hpp"
#include "device/device.hpp"

namespace gpubench::opencl {

struct ClBuffer final : DeviceBuffer {
  explicit ClBuffer(cl::Buffer buffer) : handle(std::move(buffer)) {}

  cl::Buffer handle;
};

// `queue` runs in order, and has profiling if the device's clock is to be read.
std::unique_ptr<Queue> wrap_queue(cl::CommandQueue queue, Programs& programs);

}  // namespace gpubench::opencl
