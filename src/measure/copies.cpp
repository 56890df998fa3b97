#include "measure/benchmarks.hpp"

namespace gpubench::build {
namespace {

using Direction = Workload::Direction;

void expect_a_copy(WorkloadBuilder& builder, const Operand& to, const Operand& from) {
  const Pattern pattern = builder.new_pattern();
  builder.add_source(from, pattern);
  builder.add_destination(to, pattern);
}

// By the API's own call or by a kernel, on a queue of that device.
Direction copy(WorkloadBuilder& builder, const Operand& to, const Operand& from,
               const DeviceAccess& access) {
  expect_a_copy(builder, to, from);
  Queue* const queue = builder.queue(access);
  const std::size_t bytes = builder.work.bytes;
  const Method method = builder.work.method.value();
  if (method == Method::kernel || method == Method::kernel_write) {
    const Kernel kernel = CopyKernel{.to = to.address,
                                     .from = from.address,
                                     .bytes = bytes,
                                     .crosses_link = builder.work.benchmark != Benchmark::d2d};
    return {queue, repeated([=] { queue->launch(kernel); })};
  }
  if (method != Method::api) {
    throw Unsupported(std::string{name_of(method)} + " is no way to copy");
  }
  if (from.region.is_on_host()) {
    return {queue, repeated([=] { queue->upload(to.address, from.host_bytes()); })};
  }
  if (to.region.is_on_host()) {
    return {queue, repeated([=] { queue->download(to.host_bytes(), from.address); })};
  }
  return {queue, repeated([=] { queue->copy(to.address, from.address, bytes); })};
}

Enqueue staged_copy(WorkloadBuilder& builder, const Operand& to, const Operand& from) {
  expect_a_copy(builder, to, from);
  builder.workload.staging =
      std::make_unique<Staging>(*builder.context.own.device, builder.context.cpus);
  Staging* const staging = builder.workload.staging.get();
  if (from.region.is_on_host()) {
    return repeated([=] { staging->upload(to.address, from.host_bytes()); });
  }
  return repeated([=] { staging->download(to.host_bytes(), from.address); });
}

void one_way(WorkloadBuilder& builder, const Operand& to, const Operand& from) {
  builder.workload.enqueue = builder.work.method == Method::staged
                                 ? staged_copy(builder, to, from)
                                 : copy(builder, to, from, builder.context.own).enqueue;
}

Direction between(WorkloadBuilder& builder, const DeviceAccess& source,
                  const DeviceAccess& destination) {
  const Operand from = builder.device_buffer(source, builder.work.bytes);
  const Operand to = builder.device_buffer(destination, builder.work.bytes);
  return copy(builder, to, from, builder.work.method == Method::kernel ? destination : source);
}

void both_ways(WorkloadBuilder& builder, const Direction& forward, const Direction& reverse) {
  builder.workload.directions = {forward, reverse};
  builder.workload.enqueue = repeated([=] {
    for (const Direction* direction : {&forward, &reverse}) {
      direction->enqueue(1);
      direction->queue->flush();
    }
  });
}

}  // namespace

void h2d(WorkloadBuilder& builder) {
  const Operand from = builder.host_buffer();
  one_way(builder, builder.device_buffer(), from);
}

void d2h(WorkloadBuilder& builder) {
  const Operand from = builder.device_buffer();
  one_way(builder, builder.host_buffer(), from);
}

void d2d(WorkloadBuilder& builder) {
  const Operand from = builder.device_buffer();
  one_way(builder, builder.device_buffer(), from);
}

void duplex(WorkloadBuilder& builder) {
  const DeviceAccess& access = builder.context.own;
  const Operand host_source = builder.host_buffer();
  const Operand device_source = builder.device_buffer();
  const Direction up = copy(builder, builder.device_buffer(), host_source, access);
  both_ways(builder, up, copy(builder, builder.host_buffer(), device_source, access));
}

void p2p(WorkloadBuilder& builder) {
  builder.workload.enqueue = between(builder, builder.context.own, builder.context.peer).enqueue;
}

void p2p_duplex(WorkloadBuilder& builder) {
  const Direction there = between(builder, builder.context.own, builder.context.peer);
  both_ways(builder, there, between(builder, builder.context.peer, builder.context.own));
}

}  // namespace gpubench::build
