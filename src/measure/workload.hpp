#pragma once

#include <functional>
#include <vector>

#include "measure/checker.hpp"
#include "measure/host_buffer_cache.hpp"

namespace gpubench {

// An open device, and the checker of its buffers.
struct DeviceAccess {
  Device* device = nullptr;
  Checker* checker = nullptr;
};

// A buffer, and what it holds or must come to hold.
struct Contents {
  Checker* checker = nullptr;
  Region region;
  Pattern pattern;
};

// Queues so many operations.
using Enqueue = std::function<void(std::size_t operations)>;

// A benchmark made ready for one case: buffers allocated, but not filled.
struct Workload {
  struct Direction {
    Queue* queue;
    Enqueue enqueue;
  };

  std::vector<HostBuffer*> host_buffers;
  std::vector<std::unique_ptr<DeviceBuffer>> device_buffers;
  // After the buffers, so that on an error these drain before the buffers are freed.
  std::vector<std::unique_ptr<Queue>> queues;
  std::unique_ptr<Staging> staging;

  std::vector<Contents> sources;
  std::vector<Contents> destinations;
  // Buffers that the data passes through. They are poisoned like destinations, so that a missing
  // step is noticed.
  std::vector<Contents> waypoints;

  Enqueue enqueue;
  // Forward and reverse, of a duplex benchmark, in the order of their destinations.
  std::vector<Direction> directions;

  // For work that yields a value and fills no buffer. `check_value` throws WrongData.
  std::function<void()> check_value;
  // So many operations bring the caches into their steady state.
  std::size_t priming_operations = 0;
};

// Where one flow is measured.
struct FlowContext {
  DeviceAccess own;
  // The destination of a copy between devices.
  DeviceAccess peer;
  HostBufferCache* host_buffers = nullptr;
  // Whether other flows run at the same time.
  bool is_concurrent = false;
  // Gives flows that run at the same time different data.
  unsigned position = 0;
  // Its share of the CPUs.
  unsigned cpus = 1;
};

Workload make_workload(const Case& work, const FlowContext& context);

}  // namespace gpubench
