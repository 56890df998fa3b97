#include "measure/workloads.hpp"

namespace gpubench {
namespace {

class Builder {
 public:
  Builder(Device& device, const Case& work, const Pattern& source)
      : device_(&device), work_(work), source_(source) {}

  Workload h2d() {
    HostBuffer* const from = host_buffer();
    DeviceBuffer* const to = device_buffer();
    return finish(from, to, source_, [=](Queue& queue) { queue.upload({to}, from->bytes()); });
  }

  Workload d2h() {
    DeviceBuffer* const from = device_buffer();
    HostBuffer* const to = host_buffer();
    return finish(from, to, source_, [=](Queue& queue) { queue.download(to->bytes(), {from}); });
  }

  Workload d2d() {
    DeviceBuffer* const from = device_buffer();
    DeviceBuffer* const to = device_buffer();
    return finish(from, to, source_,
                  [=, bytes = work_.bytes](Queue& queue) { queue.copy({to}, {from}, bytes); });
  }

  // Into a second buffer: squaring in place decays to zero or infinity, which proves nothing.
  Workload square() {
    const ElementType type = work_.type.value();
    const SquareLaunch launch{.out = device_buffer(),
                              .in = device_buffer(),
                              .elements = work_.bytes / element_bytes(type),
                              .type = type,
                              .method = work_.method.value()};
    return finish(launch.in, launch.out, source_.squared(),
                  [=](Queue& queue) { queue.square(launch); });
  }

 private:
  template <class Buffer>
  Buffer* keep(std::unique_ptr<Buffer> buffer) {
    Buffer* const view = buffer.get();
    buffers_.push_back(std::move(buffer));
    return view;
  }

  HostBuffer* host_buffer() {
    return keep(device_->allocate_host(work_.memory.value(), work_.bytes));
  }

  DeviceBuffer* device_buffer() { return keep(device_->allocate_device(work_.bytes)); }

  Workload finish(auto* from, auto* to, const Pattern& expected,
                  std::function<void(Queue&)>&& enqueue) {
    return {.buffers = std::move(buffers_),
            .source = {.buffer = from, .end = work_.bytes},
            .destination = {.buffer = to, .end = work_.bytes},
            .expected = expected,
            .enqueue = std::move(enqueue)};
  }

  Device* device_;
  Case work_;
  Pattern source_;
  std::vector<std::unique_ptr<Resource>> buffers_;
};

}  // namespace

Workload make_workload(Device& device, const Case& work, const Pattern& source) {
  Builder builder(device, work, source);
  switch (work.benchmark) {
    case Benchmark::h2d:
      return builder.h2d();
    case Benchmark::d2h:
      return builder.d2h();
    case Benchmark::d2d:
      return builder.d2d();
    case Benchmark::square:
      return builder.square();
  }
  throw std::logic_error("a benchmark has no workload");
}

}  // namespace gpubench
