#include "backends/opencl/device.hpp"

#include <fmt/format.h>

#include <tuple>
#include <utility>

#include "backends/opencl/queue.hpp"
#include "base/size.hpp"
#include "device/host_pages.hpp"

namespace gpubench::opencl {
namespace {

cl::Context make_context(const std::vector<cl::Device>& devices) {
  cl_int status = CL_SUCCESS;
  cl::Context context(devices, nullptr, nullptr, nullptr, &status);
  check(status, "creating a context");
  return context;
}

cl::CommandQueue make_command_queue(const cl::Context& context, const cl::Device& device,
                                    Clock clock) {
  cl_int status = CL_SUCCESS;
  // Profiling slows every command, so it is on only for the device's clock.
  const cl_command_queue_properties properties =
      clock == Clock::device ? CL_QUEUE_PROFILING_ENABLE : 0;
  cl::CommandQueue queue(context, device, properties, &status);
  check(status, "creating a command queue");
  return queue;
}

cl::Buffer make_buffer(const cl::Context& context, cl_mem_flags flags, std::size_t bytes,
                       void* host_memory = nullptr) {
  cl_int status = CL_SUCCESS;
  cl::Buffer buffer(context, flags, bytes, host_memory, &status);
  check(status, fmt::format("allocating {}", rounded_size(bytes)));
  return buffer;
}

// OpenCL has no call that pins. A host-allocated buffer, mapped once and then used as a plain
// pointer in reads and writes, is what drivers recognise as pinned.
class PinnedBuffer final : public HostBuffer {
 public:
  PinnedBuffer(const cl::Context& context, const cl::CommandQueue& queue, std::size_t bytes)
      : size_(bytes) {
    const auto buffer = make_buffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes);
    cl_int status = CL_SUCCESS;
    void* const memory = queue.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                                bytes, nullptr, nullptr, &status);
    check(status, fmt::format("pinning {} of host memory", rounded_size(bytes)));
    mapping_ = {static_cast<std::byte*>(memory), Unmap{.queue = queue, .buffer = buffer}};
  }

  [[nodiscard]] std::span<std::byte> bytes() const override { return {mapping_.get(), size_}; }

 private:
  struct Unmap {
    cl::CommandQueue queue;
    cl::Buffer buffer;

    // A destructor cannot report a failure; a device that has failed will fail the next call too.
    void operator()(std::byte* memory) const {
      std::ignore = queue.enqueueUnmapMemObject(buffer, memory);
      std::ignore = queue.finish();
    }
  };

  std::unique_ptr<std::byte, Unmap> mapping_;
  std::size_t size_;
};

class OpenClDevice final : public Device {
 public:
  OpenClDevice(const cl::Device& device, cl::Context context)
      : device_(device),
        context_(std::move(context)),
        allocation_queue_(make_command_queue(context_, device, Clock::host)),
        programs_(context_, device) {}

  // OpenCL can neither register host memory nor choose how it is cached. And a GPU's driver may
  // move a host buffer to the device, so that a kernel on it would not measure the link.
  Capabilities capabilities() override {
    using enum Feature;
    Capabilities can = basic_capabilities();
    can.benchmarks.insert(Benchmark::reread);
    can.methods.insert({Method::staged, Method::scalar});
    can.memories.insert(Memory::pinned);
    can.features = {device_clock, overlap};
    if (has_extension(device_, "cl_khr_fp64")) {
      can.types.insert(ElementType::f64);
    }
    if (is_cpu()) {
      can.benchmarks.insert({Benchmark::p2p, Benchmark::p2p_duplex});
      can.methods.insert({Method::api_read, Method::kernel_write});
      can.memories.insert({Memory::huge_pages, Memory::peer});
      can.features.insert({device_clock_for_pageable_memory, kernel_on_host_memory,
                           kernel_on_pageable_memory, kernel_on_peer_memory,
                           overlap_of_pageable_memory, uncached_loads, uses_host_cpus});
    }
    return can;
  }

  // OpenCL does not tell what is free, so a device that others fill fails an allocation instead.
  MemoryLimits memory_limits() override {
    return {.device_bytes = query<cl_ulong>(device_, CL_DEVICE_GLOBAL_MEM_SIZE),
            .largest_allocation = query<cl_ulong>(device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
            .shares_host_memory =
                is_cpu() || query<cl_bool>(device_, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE,
            .runtime_bytes = 192 * mib};
  }

  std::unique_ptr<HostBuffer> allocate_host(Memory kind, std::size_t bytes) override {
    if (kind == Memory::pageable) {
      return allocate_pages(bytes);
    }
    if (kind == Memory::huge_pages) {
      return allocate_huge_pages(bytes);
    }
    return std::make_unique<PinnedBuffer>(context_, allocation_queue_, bytes);
  }

  // OpenCL allocates lazily and where it likes. Migrating puts the buffer on the device now.
  std::unique_ptr<DeviceBuffer> allocate_device(std::size_t bytes) override {
    const cl::Buffer buffer = make_buffer(context_, CL_MEM_READ_WRITE, bytes);
    const std::string attempt = fmt::format("placing {} on the device", rounded_size(bytes));
    check(allocation_queue_.enqueueMigrateMemObjects({buffer},
                                                     CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED),
          attempt);
    check(allocation_queue_.finish(), attempt);
    return std::make_unique<ClBuffer>(buffer);
  }

  // Only on a CPU, whose driver uses such memory where it lies.
  std::unique_ptr<DeviceBuffer> map_host(HostBuffer& buffer) override {
    const auto memory = buffer.bytes();
    return std::make_unique<ClBuffer>(make_buffer(context_, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                                  memory.size(), memory.data()));
  }

  std::unique_ptr<Queue> make_queue(Clock clock) override {
    return wrap_queue(make_command_queue(context_, device_, clock), programs_);
  }

 private:
  [[nodiscard]] bool is_cpu() const { return kind_of(device_) == DeviceKind::cpu; }

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue allocation_queue_;
  Programs programs_;
};

}  // namespace

std::unique_ptr<Device> open_device(const cl::Device& device) {
  return std::make_unique<OpenClDevice>(device, make_context({device}));
}

DeviceGroup open_device_group(const std::vector<cl::Device>& devices) {
  std::vector<cl::Device> distinct;
  for (const cl::Device& device : devices) {
    // CPUs share their memory, so there a buffer has nowhere to move to.
    if (kind_of(device) != DeviceKind::cpu) {
      throw Unsupported(
          "OpenCL moves a buffer to the device that uses it, so a repeated copy between devices "
          "becomes a local one");
    }
    if (query<cl_platform_id>(device, CL_DEVICE_PLATFORM) !=
        query<cl_platform_id>(devices.front(), CL_DEVICE_PLATFORM)) {
      throw Unsupported("the devices belong to different OpenCL platforms");
    }
    if (!contains(distinct, device(), [](const cl::Device& other) { return other(); })) {
      distinct.push_back(device);
    }
  }
  const cl::Context context = make_context(distinct);
  DeviceGroup group;
  for (const cl::Device& device : devices) {
    group.devices.push_back(std::make_unique<OpenClDevice>(device, context));
  }
  return group;
}

}  // namespace gpubench::opencl
