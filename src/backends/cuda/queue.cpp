#include "backends/cuda/queue.hpp"

#include <tuple>

#include "backends/cuda/pieces.hpp"
#include "kernels/cuda/bulk_copy.hpp"
#include "kernels/cuda/memory.hpp"
#include "kernels/cuda/patterns.hpp"
#include "kernels/cuda/square.hpp"

namespace gpubench::cuda {
namespace {

// That fills a quarter to a half of each multiprocessor, and leaves room for a kernel that copies
// the other way.
constexpr unsigned link_blocks_per_multiprocessor = 2;

cudaError_t drain_and_destroy(cudaStream_t stream) {
  std::ignore = cudaStreamSynchronize(stream);
  return cudaStreamDestroy(stream);
}

using Stream = std::unique_ptr<CUstream_st, Releaser<drain_and_destroy>>;
using Event = std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>>;

Event make_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return Event{event};
}

cuda_kernels::SquareShape shape_of(Method method) {
  using cuda_kernels::SquareShape;
  if (method == Method::tuned) {
    return SquareShape::tuned;
  }
  return method == Method::naive ? SquareShape::naive : SquareShape::scalar;
}

void check_launch(cudaError_t status) {
  if (status == cudaErrorNotSupported) {
    throw Unsupported("this size needs more blocks than a CUDA grid has");
  }
  check(status, "launching a kernel");
}

// A build that has no kernels for this GPU can still measure its copies.
void check_optional_launch(cudaError_t status) {
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion) {
    throw Unsupported(describe(status), status);
  }
  check(status, "launching a kernel that fills or checks");
}

class StreamQueue final : public Queue {
 public:
  StreamQueue(const Owner& gpu, Clock clock) : gpu_(gpu) {
    gpu_.make_current();
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    stream_.reset(stream);
    if (clock == Clock::device) {
      start_ = make_event();
      end_ = make_event();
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
    const Owner* const destination = GpuBuffer::owner_of(to);
    const Owner* const source = GpuBuffer::owner_of(from);
    if (destination == source) {
      check(cudaMemcpyAsync(GpuBuffer::at(to), GpuBuffer::at(from), bytes, cudaMemcpyDeviceToDevice,
                            stream()),
            "copying on the GPU");
    } else {
      check(cudaMemcpyPeerAsync(GpuBuffer::at(to), destination->ordinal, GpuBuffer::at(from),
                                source->ordinal, bytes, stream()),
            "copying between GPUs");
    }
  }

  void launch(const Kernel& kernel) override {
    check_launch(std::visit([this](const auto& which) { return start(which); }, kernel));
  }

  void copy_each(const PieceCopy& list) override { cuda::copy_each(list, stream()); }
  void copy_batch(const PieceCopy& list) override { cuda::copy_batch(list, stream()); }
  void copy_rows(const RowCopy& rows) override { cuda::copy_rows(rows, stream()); }

  void gather(const GatherKernel& kernel) override {
    check_launch(cuda_kernels::gather(GpuBuffer::at(kernel.to), GpuBuffer::at(kernel.from),
                                      {.places = GpuBuffer::at<std::uint32_t>({kernel.places}),
                                       .count = kernel.pieces,
                                       .bytes = kernel.piece_bytes},
                                      usual_blocks(kernel.crosses_link), stream()));
  }

  void fill(const PatternRange& range) override {
    check_optional_launch(
        cuda_kernels::fill(GpuBuffer::at(range.start), range.bytes, range.recipe, stream()));
  }

  void compare(const PatternRange& range, DeviceBuffer& tally) override {
    check_optional_launch(cuda_kernels::compare(GpuBuffer::at<patterns::Tally>({&tally}),
                                                GpuBuffer::at(range.start), range.bytes,
                                                range.recipe, stream()));
  }

  // On Linux, CUDA starts queued work at once.
  void flush() override {}

  void wait() override {
    if (wake_up_) {
      check(cudaEventRecord(wake_up_.get(), stream()), "recording an event");
      check(cudaEventSynchronize(wake_up_.get()), "waiting for the GPU");
    } else {
      check(cudaStreamSynchronize(stream()), "waiting for the GPU");
    }
  }

  void stop_spinning() override {
    gpu_.make_current();
    wake_up_ = make_event(cudaEventBlockingSync | cudaEventDisableTiming);
  }

  double time_on_device(const std::function<void()>& enqueue) override {
    check(cudaEventRecord(start_.get(), stream()), "recording an event");
    enqueue();
    check(cudaEventRecord(end_.get(), stream()), "recording an event");
    wait();
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), end_.get()),
          "reading the time between events");
    return static_cast<double>(milliseconds) / 1e3;
  }

 private:
  cudaStream_t stream() {
    gpu_.make_current();
    return stream_.get();
  }

  cudaError_t start(const SquareKernel& kernel) {
    cudaError_t status = cudaSuccess;
    with_element_type<float2>(kernel.type, [&]<class T>(T /*zero*/) {
      status = cuda_kernels::square(shape_of(kernel.method), GpuBuffer::at<T>(kernel.out),
                                    GpuBuffer::at<const T>(kernel.in), kernel.elements, stream());
    });
    return status;
  }

  void require_bulk_copy_kernel() {
    if (!has_bulk_copy_kernel_) {
      gpu_.make_current();
      check(cuda_kernels::has_bulk_copy(has_bulk_copy_kernel_), "looking for a kernel");
    }
    if (!has_bulk_copy_kernel_) {
      throw Unsupported(
          "this build has no kernel for the bulk copy engine; build gpubench for this GPU, with "
          "CUDA 12 or later");
    }
  }

  [[nodiscard]] unsigned usual_blocks(bool crosses_link) const {
    return crosses_link ? gpu_.multiprocessors * link_blocks_per_multiprocessor : 0;
  }

  cudaError_t start(const CopyKernel& kernel) {
    if (kernel.is_bulk) {
      require_bulk_copy_kernel();
      return cuda_kernels::bulk_copy(GpuBuffer::at(kernel.to), GpuBuffer::at(kernel.from),
                                     kernel.bytes, stream());
    }
    const unsigned most_blocks =
        kernel.most_blocks > 0 ? kernel.most_blocks : usual_blocks(kernel.crosses_link);
    return cuda_kernels::copy(GpuBuffer::at(kernel.to), GpuBuffer::at(kernel.from), kernel.bytes,
                              most_blocks, stream());
  }

  cudaError_t start(const ReadKernel& kernel) {
    if (kernel.passes > 1) {
      return cuda_kernels::reread(GpuBuffer::at<std::uint32_t>({kernel.sum}),
                                  GpuBuffer::at({kernel.from}), kernel.bytes, kernel.passes,
                                  gpu_.multiprocessors, stream());
    }
    return cuda_kernels::read(GpuBuffer::at<std::uint32_t>({kernel.sum}),
                              GpuBuffer::at({kernel.from}), kernel.bytes, stream());
  }

  cudaError_t start(const WriteKernel& kernel) {
    return cuda_kernels::write(GpuBuffer::at(kernel.to), kernel.bytes, kernel.first, kernel.step,
                               stream());
  }

  cudaError_t start(const EmptyKernel& /*kernel*/) { return cuda_kernels::empty(stream()); }

  cudaError_t start(const ChaseKernel& kernel) {
    return cuda_kernels::chase(GpuBuffer::at<std::uint64_t>({kernel.state}),
                               GpuBuffer::at<std::uint64_t>({kernel.links}), kernel.steps,
                               kernel.bypasses_caches, stream());
  }

  Owner gpu_;
  bool has_bulk_copy_kernel_ = false;
  Event start_;
  Event end_;
  Event wake_up_;
  Stream stream_;
};

}  // namespace

std::unique_ptr<Queue> make_stream_queue(const Owner& gpu, Clock clock) {
  return std::make_unique<StreamQueue>(gpu, clock);
}

}  // namespace gpubench::cuda
