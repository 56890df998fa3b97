#pragma once

#include "measure/workload.hpp"

namespace gpubench {

// A buffer on either side, as a benchmark sees it.
struct Operand {
  Checker* checker = nullptr;
  Region region;
  // For kernels. A host buffer has one only if the case's kernels touch the host.
  DeviceAddress address;

  [[nodiscard]] Operand part(std::size_t start, std::size_t bytes) const {
    return {
        .checker = checker, .region = region.part(start, bytes), .address = address.plus(start)};
  }
};

// What the benchmarks put their Workload together with.
class WorkloadBuilder {
 public:
  WorkloadBuilder(Case case_to_build, FlowContext where)
      : work(std::move(case_to_build)), context(std::move(where)) {}

  // Each has room for the slots after so many bytes.
  Operand host_buffer(std::size_t bytes);
  Operand host_buffer() { return host_buffer(buffer_bytes(work)); }
  Operand device_buffer(const DeviceAccess& access, std::size_t bytes);
  Operand device_buffer() { return device_buffer(context.own, buffer_bytes(work)); }
  Queue* queue(const DeviceAccess& access);
  Queue* queue() { return queue(context.own); }

  // A different one each time.
  Pattern new_pattern();
  void add_source(const Operand& operand, const Pattern& pattern);
  void add_destination(const Operand& operand, const Pattern& pattern);
  void add_waypoint(const Operand& operand, const Pattern& pattern);

  Case work;
  FlowContext context;
  Workload workload;

 private:
  unsigned patterns_made_ = 0;
};

// Queues the operation once for each of a batch, and tells it by how many bytes to shift what it
// writes.
template <class OneOperation>
Enqueue repeated(const OneOperation& operation, std::size_t stride = slot_bytes) {
  return [operation, stride](const Batch& batch) {
    for (std::size_t i = 0; i < batch.operations; ++i) {
      operation(batch.slot(i) * stride);
    }
  };
}

}  // namespace gpubench
