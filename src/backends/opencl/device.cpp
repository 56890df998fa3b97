#include "backends/opencl/device.hpp"

#include <fmt/format.h>

#include <tuple>
#include <utility>

#include "backends/opencl/square_kernels.hpp"
#include "core/size.hpp"
#include "device/pageable_buffer.hpp"

namespace gpubench::opencl {
namespace {

cl::Context make_context(const cl::Device& device) {
  cl_int status = CL_SUCCESS;
  cl::Context context(device, nullptr, nullptr, nullptr, &status);
  check(status, "creating a context");
  return context;
}

cl::CommandQueue make_command_queue(const cl::Context& context, const cl::Device& device,
                                    Clock clock) {
  cl_int status = CL_SUCCESS;
  // Profiling slows every command, so the host's clock goes without.
  const cl_command_queue_properties properties =
      clock == Clock::device ? CL_QUEUE_PROFILING_ENABLE : 0;
  cl::CommandQueue queue(context, device, properties, &status);
  check(status, "creating a command queue");
  return queue;
}

cl::Buffer make_buffer(const cl::Context& context, cl_mem_flags flags, std::size_t bytes) {
  cl_int status = CL_SUCCESS;
  cl::Buffer buffer(context, flags, bytes, nullptr, &status);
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

class ResidentBuffer final : public DeviceBuffer {
 public:
  // OpenCL allocates lazily and where it likes. Migrating puts the buffer on the device now.
  ResidentBuffer(const cl::Context& context, const cl::CommandQueue& queue, std::size_t bytes)
      : buffer_(make_buffer(context, CL_MEM_READ_WRITE, bytes)) {
    const std::string attempt = fmt::format("placing {} on the device", rounded_size(bytes));
    check(queue.enqueueMigrateMemObjects({buffer_}, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED),
          attempt);
    check(queue.finish(), attempt);
  }

  static const cl::Buffer& of(DeviceBuffer* buffer) {
    return static_cast<ResidentBuffer*>(buffer)->buffer_;
  }

 private:
  cl::Buffer buffer_;
};

class InOrderQueue final : public Queue {
 public:
  InOrderQueue(cl::CommandQueue queue, SquarePrograms& programs)
      : queue_(std::move(queue)), programs_(&programs) {}
  ~InOrderQueue() override { std::ignore = queue_.finish(); }

  void upload(DeviceAddress to, std::span<const std::byte> from) override {
    check(queue_.enqueueWriteBuffer(ResidentBuffer::of(to.buffer), CL_FALSE, to.offset, from.size(),
                                    from.data(), nullptr, next_event()),
          "copying to the device");
  }

  void download(std::span<std::byte> to, DeviceAddress from) override {
    check(queue_.enqueueReadBuffer(ResidentBuffer::of(from.buffer), CL_FALSE, from.offset,
                                   to.size(), to.data(), nullptr, next_event()),
          "copying from the device");
  }

  void copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) override {
    check(queue_.enqueueCopyBuffer(ResidentBuffer::of(from.buffer), ResidentBuffer::of(to.buffer),
                                   from.offset, to.offset, bytes, nullptr, next_event()),
          "copying on the device");
  }

  void square(const SquareLaunch& launch) override {
    const std::pair variant{launch.type, launch.method};
    if (!kernels_.contains(variant)) {
      kernels_.emplace(variant, programs_->make_kernel(launch.type, launch.method));
    }
    SquareKernel& square = kernels_.at(variant);
    check(square.kernel.setArg(0, ResidentBuffer::of(launch.out)), "passing the output");
    check(square.kernel.setArg(1, ResidentBuffer::of(launch.in)), "passing the input");
    check(square.kernel.setArg(2, cl_ulong{launch.elements}), "passing the count");
    check(queue_.enqueueNDRangeKernel(square.kernel, cl::NullRange,
                                      square.global_range(launch.elements), square.local_range(),
                                      nullptr, next_event()),
          "launching the square kernel");
  }

  void wait() override { check(queue_.finish(), "waiting for the device"); }

  // By the first and last commands' own events, since drivers differ on what time a marker gets.
  double time_on_device(std::size_t times, const std::function<void()>& enqueue) override {
    events_.clear();
    for (std::size_t i = 0; i < times; ++i) {
      wants_events_ = i == 0 || i + 1 == times;
      enqueue();
    }
    wants_events_ = false;
    wait();
    const cl_ulong start = timestamp(events_.at(0), CL_PROFILING_COMMAND_START);
    const cl_ulong end = timestamp(events_.back(), CL_PROFILING_COMMAND_END);
    return static_cast<double>(static_cast<cl_long>(end - start)) / 1e9;
  }

 private:
  cl::Event* next_event() { return wants_events_ ? &events_.emplace_back() : nullptr; }

  static cl_ulong timestamp(const cl::Event& event, cl_profiling_info which) {
    cl_ulong nanoseconds = 0;
    check(event.getProfilingInfo(which, &nanoseconds), "reading an event's time");
    return nanoseconds;
  }

  cl::CommandQueue queue_;
  SquarePrograms* programs_;
  std::map<std::pair<ElementType, Method>, SquareKernel> kernels_;
  std::vector<cl::Event> events_;
  bool wants_events_ = false;
};

class OpenClDevice final : public Device {
 public:
  explicit OpenClDevice(const cl::Device& device)
      : device_(device),
        context_(make_context(device)),
        allocation_queue_(make_command_queue(context_, device, Clock::host)),
        programs_(context_, device) {}

  void require_support(const Case& work) override {
    if (work.type == ElementType::f64 && !has_extension(device_, "cl_khr_fp64")) {
      throw Unsupported("the device has no double precision (cl_khr_fp64)");
    }
    // The driver stages pageable memory through a buffer of its own, outside the command's event:
    // NVIDIA's gives 48 GB/s for a copy that runs at 10.
    if (work.clock == Clock::device && work.memory == Memory::pageable && !is_cpu()) {
      throw Unsupported("OpenCL's events miss part of a pageable copy; use --clock host");
    }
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
      return std::make_unique<PageableBuffer>(bytes);
    }
    return std::make_unique<PinnedBuffer>(context_, allocation_queue_, bytes);
  }

  std::unique_ptr<DeviceBuffer> allocate_device(std::size_t bytes) override {
    return std::make_unique<ResidentBuffer>(context_, allocation_queue_, bytes);
  }

  std::unique_ptr<Queue> make_queue(Clock clock) override {
    return std::make_unique<InOrderQueue>(make_command_queue(context_, device_, clock), programs_);
  }

 private:
  [[nodiscard]] bool is_cpu() const { return kind_of(device_) == DeviceKind::cpu; }

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue allocation_queue_;
  SquarePrograms programs_;
};

}  // namespace

std::unique_ptr<Device> open_device(const cl::Device& device) {
  return std::make_unique<OpenClDevice>(device);
}

}  // namespace gpubench::opencl
