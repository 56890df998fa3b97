#include "measure/workload_builder.hpp"

namespace gpubench {
namespace {

// A load's latency depends on how its buffer is mapped, which must not depend on earlier cases.
bool needs_own_buffers(const Case& work) {
  return work.benchmark == Benchmark::chase;
}

}  // namespace

Operand WorkloadBuilder::host_buffer(std::size_t bytes) {
  const Memory kind = work.memory.value();
  const std::size_t size = allocation_bytes(work.offset + bytes, context.room());
  Device& device = *context.own.device;
  HostBuffer& buffer = *workload.host_buffers.emplace_back(
      needs_own_buffers(work) ? device.allocate_host(kind, size)
                              : context.host_buffers->take(device, kind, context.placement, size));
  Operand operand{.checker = context.own.checker,
                  .region = {.buffer = &buffer,
                             .offset = work.offset,
                             .bytes = bytes,
                             .is_pinned = kind != Memory::pageable,
                             .place = "in host memory"}};
  if (kernel_touches_host(work)) {
    workload.device_buffers.push_back(context.own.device->map_host(buffer));
    operand.address = {.buffer = workload.device_buffers.back().get(), .offset = work.offset};
  }
  return operand;
}

Operand WorkloadBuilder::device_buffer(const DeviceAccess& access, std::size_t bytes) {
  const std::size_t size = allocation_bytes(bytes, context.room());
  const auto allocate = [&] {
    return DeviceBuffers::Item{.buffer = access.device->allocate_device(size), .bytes = size};
  };
  if (needs_own_buffers(work)) {
    access.buffers->free_unused();
  }
  workload.device_buffers.push_back(access.buffers->take(context.placement, size, allocate));
  DeviceBuffer* const buffer = workload.device_buffers.back().get();
  const bool is_peers = access.checker == context.peer.checker;
  return {.checker = access.checker,
          .region = {.buffer = buffer,
                     .bytes = bytes,
                     .place = is_peers ? "in the peer's memory" : context.place},
          .address = {buffer}};
}

Queue* WorkloadBuilder::queue(const DeviceAccess& access) {
  return workload.queues.emplace_back(access.device->make_queue(work.clock)).get();
}

Pattern WorkloadBuilder::new_pattern() {
  return Pattern::source_of(work, (context.position << 16U) + patterns_made_++);
}

void WorkloadBuilder::add_source(const Operand& operand, const Pattern& pattern) {
  workload.sources.push_back({operand.checker, operand.region, pattern});
}

void WorkloadBuilder::add_destination(const Operand& operand, const Pattern& pattern) {
  workload.operation.destinations.push_back({operand.checker, operand.region, pattern});
}

void WorkloadBuilder::add_waypoint(const Operand& operand, const Pattern& pattern) {
  workload.operation.waypoints.push_back({operand.checker, operand.region, pattern});
}

}  // namespace gpubench
