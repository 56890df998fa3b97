#pragma once

#include <functional>
#include <vector>

#include "measure/host_buffers.hpp"
#include "measure/operation.hpp"

namespace gpubench {

using DeviceBuffers = BufferPool<DeviceBuffer, Placement>;

// An open device, with the checker and the pool of its buffers.
struct DeviceAccess {
  Device* device = nullptr;
  Checker* checker = nullptr;
  DeviceBuffers* buffers = nullptr;
};

// A benchmark made ready for one case: buffers allocated, but not filled.
struct Workload {
  std::vector<std::shared_ptr<HostBuffer>> host_buffers;
  std::vector<std::shared_ptr<DeviceBuffer>> device_buffers;
  // After the buffers, so that on an error these drain before the buffers are freed.
  std::vector<std::unique_ptr<Queue>> queues;
  std::unique_ptr<Staging> staging;

  std::vector<Contents> sources;
  Operation operation;
  // Forward and reverse, of a duplex benchmark.
  std::vector<Operation> directions;

  // For work that yields a value and fills no buffer. `check_value` throws WrongData.
  std::function<void()> check_value;
  // So many operations bring the caches into their steady state.
  std::size_t priming_operations = 0;
};

// Where one flow is measured.
struct FlowContext {
  Host* host = nullptr;
  DeviceAccess own;
  // The destination of a copy between devices, or the device whose memory `chase` loads.
  DeviceAccess peer;
  HostBuffers* host_buffers = nullptr;
  Placement placement;
  // Whether it is timed in a common window with other flows.
  bool is_concurrent = false;
  // Other flows of its job start from the same device. They sleep while they wait, so that one CPU
  // serves them all.
  bool shares_device = false;
  // Gives flows that run at the same time different data.
  unsigned position = 0;
  // Its share of the CPUs.
  unsigned cpus = 1;
  std::size_t slot_count = 0;
  std::size_t slot_stride = slot_bytes;
  // Where its own device's buffers lie, for messages.
  std::string_view place = "in the device's memory";

  // What a destination needs after its end.
  [[nodiscard]] std::size_t room() const { return slot_count * slot_stride; }
};

Workload make_workload(const Case& work, const FlowContext& context);

}  // namespace gpubench
