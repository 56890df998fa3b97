#include "backends/cuda/device.hpp"

#include <fmt/format.h>

#include <tuple>

#include "backends/cuda/status.hpp"
#include "core/size.hpp"
#include "device/pageable_buffer.hpp"
#include "kernels/cuda/square.hpp"

namespace gpubench::cuda {
namespace {

// A destructor cannot report a failure. One that matters is sticky, and fails the next call.
template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { std::ignore = Release(handle); }
};

cudaError_t drain_and_destroy(cudaStream_t stream) {
  std::ignore = cudaStreamSynchronize(stream);
  return cudaStreamDestroy(stream);
}

using Stream = std::unique_ptr<CUstream_st, Releaser<drain_and_destroy>>;
using Event = std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>>;

// The current GPU belongs to the thread, and one runner may have several open.
void select(int ordinal) {
  check(cudaSetDevice(ordinal), "selecting the GPU");
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return Event{event};
}

class PinnedBuffer final : public HostBuffer {
 public:
  explicit PinnedBuffer(std::size_t bytes) : size_(bytes) {
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, bytes, cudaHostAllocDefault),
          fmt::format("pinning {} of host memory", rounded_size(bytes)));
    memory_.reset(static_cast<std::byte*>(memory));
  }

  [[nodiscard]] std::span<std::byte> bytes() const override { return {memory_.get(), size_}; }

 private:
  std::unique_ptr<std::byte, Releaser<cudaFreeHost>> memory_;
  std::size_t size_;
};

class GpuBuffer final : public DeviceBuffer {
 public:
  explicit GpuBuffer(std::size_t bytes) : size_(bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), fmt::format("allocating {} on the GPU", rounded_size(bytes)));
    memory_.reset(static_cast<std::byte*>(memory));
  }

  static void* at(DeviceAddress address) {
    const auto& buffer = static_cast<GpuBuffer&>(*address.buffer);
    return std::span{buffer.memory_.get(), buffer.size_}.subspan(address.offset).data();
  }

 private:
  std::unique_ptr<std::byte, Releaser<cudaFree>> memory_;
  std::size_t size_;
};

cuda_kernels::SquareShape shape_of(Method method) {
  using cuda_kernels::SquareShape;
  if (method == Method::tuned) {
    return SquareShape::tuned;
  }
  return method == Method::naive ? SquareShape::naive : SquareShape::scalar;
}

class StreamQueue final : public Queue {
 public:
  StreamQueue(int ordinal, Clock clock) : ordinal_(ordinal) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    stream_.reset(stream);
    if (clock == Clock::device) {
      span_start_ = make_event();
      span_end_ = make_event();
    }
  }

  void upload(DeviceAddress to, std::span<const std::byte> from) override {
    check(cudaMemcpyAsync(GpuBuffer::at(to), from.data(), from.size(), cudaMemcpyHostToDevice,
                          stream()),
          "copying to the GPU");
  }

  void download(std::span<std::byte> to, DeviceAddress from) override {
    check(cudaMemcpyAsync(to.data(), GpuBuffer::at(from), to.size(), cudaMemcpyDeviceToHost,
                          stream()),
          "copying from the GPU");
  }

  void copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) override {
    check(cudaMemcpyAsync(GpuBuffer::at(to), GpuBuffer::at(from), bytes, cudaMemcpyDeviceToDevice,
                          stream()),
          "copying on the GPU");
  }

  void square(const SquareLaunch& launch) override {
    with_element_type<float2>(launch, [&]<class T>(T /*zero*/) { square_as<T>(launch); });
  }

  void wait() override { check(cudaStreamSynchronize(stream()), "waiting for the GPU"); }

  double time_on_device(std::size_t times, const std::function<void()>& enqueue) override {
    check(cudaEventRecord(span_start_.get(), stream()), "recording an event");
    for (std::size_t i = 0; i < times; ++i) {
      enqueue();
    }
    check(cudaEventRecord(span_end_.get(), stream()), "recording an event");
    wait();
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, span_start_.get(), span_end_.get()),
          "reading the time between events");
    return static_cast<double>(milliseconds) / 1e3;
  }

 private:
  cudaStream_t stream() {
    select(ordinal_);
    return stream_.get();
  }

  template <class T>
  void square_as(const SquareLaunch& launch) {
    const cudaError_t status = cuda_kernels::square(
        shape_of(launch.method), static_cast<T*>(GpuBuffer::at({launch.out})),
        static_cast<const T*>(GpuBuffer::at({launch.in})), launch.elements, stream());
    if (status == cudaErrorNotSupported) {
      throw Unsupported("this size needs more blocks than a CUDA grid has; use --method tuned");
    }
    check(status, "launching the square kernel");
  }

  int ordinal_;
  Event span_start_;
  Event span_end_;
  Stream stream_;
};

class Gpu final : public Device {
 public:
  explicit Gpu(int ordinal) : ordinal_(ordinal) {}

  void require_support(const Case& /*work*/) override {}

  MemoryLimits memory_limits() override {
    select(ordinal_);
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), "reading the GPU's free memory");
    int integrated = 0;
    check(cudaDeviceGetAttribute(&integrated, cudaDevAttrIntegrated, ordinal_),
          "asking whether the GPU is integrated");
    return {.device_bytes = free_bytes,
            .shares_host_memory = integrated != 0,
            .runtime_bytes = 256 * mib};
  }

  std::unique_ptr<HostBuffer> allocate_host(Memory kind, std::size_t bytes) override {
    if (kind == Memory::pageable) {
      return std::make_unique<PageableBuffer>(bytes);
    }
    select(ordinal_);
    return std::make_unique<PinnedBuffer>(bytes);
  }

  std::unique_ptr<DeviceBuffer> allocate_device(std::size_t bytes) override {
    select(ordinal_);
    return std::make_unique<GpuBuffer>(bytes);
  }

  std::unique_ptr<Queue> make_queue(Clock clock) override {
    select(ordinal_);
    return std::make_unique<StreamQueue>(ordinal_, clock);
  }

 private:
  int ordinal_;
};

}  // namespace

std::unique_ptr<Device> open_device(int ordinal) {
  return std::make_unique<Gpu>(ordinal);
}

}  // namespace gpubench::cuda
