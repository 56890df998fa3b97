#include "measure/workload_builder.hpp"

namespace gpubench {

Operand WorkloadBuilder::host_buffer() {
  HostBuffer& buffer = context.host_buffers->take(work, *context.own.device);
  workload.host_buffers.push_back(&buffer);
  Operand operand{.checker = context.own.checker,
                  .region = {.buffer = buffer.bytes().subspan(work.offset), .end = work.bytes}};
  if (kernel_touches_host(work)) {
    workload.device_buffers.push_back(context.own.device->map_host(buffer));
    operand.address = {.buffer = workload.device_buffers.back().get(), .offset = work.offset};
  }
  return operand;
}

Operand WorkloadBuilder::device_buffer(const DeviceAccess& access, std::size_t bytes) {
  DeviceBuffer* const buffer =
      workload.device_buffers.emplace_back(access.device->allocate_device(bytes)).get();
  return {
      .checker = access.checker, .region = {.buffer = buffer, .end = bytes}, .address = {buffer}};
}

Queue* WorkloadBuilder::queue(const DeviceAccess& access) {
  return workload.queues.emplace_back(access.device->make_queue(work.clock)).get();
}

Pattern WorkloadBuilder::new_pattern() {
  return Pattern::source_of(work, (context.position * 2) + patterns_made_++);
}

void WorkloadBuilder::add_source(const Operand& operand, const Pattern& pattern) {
  workload.sources.push_back({operand.checker, operand.region, pattern});
}

void WorkloadBuilder::add_destination(const Operand& operand, const Pattern& pattern) {
  workload.destinations.push_back({operand.checker, operand.region, pattern});
}

void WorkloadBuilder::add_waypoint(const Operand& operand, const Pattern& pattern) {
  workload.waypoints.push_back({operand.checker, operand.region, pattern});
}

}  // namespace gpubench
