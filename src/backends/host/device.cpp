#include "backends/host/device.hpp"

#include <atomic>
#include <bit>
#include <cstring>
#include <map>

#include "backends/host/thread_choice.hpp"
#include "backends/host/worker.hpp"
#include "base/size.hpp"
#include "base/stopwatch.hpp"
#include "device/host_pages.hpp"
#include "device/streaming_copy.hpp"
#include "device/thread_pool.hpp"
#include "kernels/common/passes.hpp"
#include "kernels/host/memory.hpp"
#include "kernels/host/square.hpp"
#include "machine/cpus.hpp"

namespace gpubench {
namespace {

constexpr const char* no_device_clock = "the host back end has no device clock; use --clock host";

class CpuBuffer final : public DeviceBuffer {
 public:
  explicit CpuBuffer(std::span<std::byte> view) : bytes_(view) {}

  explicit CpuBuffer(std::size_t bytes)
      : pages_(allocate_huge_pages(bytes)), bytes_(pages_->bytes()) {
    // Linux puts a page near the thread that first touches it.
    ThreadPool(usable_cpus()).for_slices(bytes, [&](std::size_t begin, std::size_t end) {
      for (std::size_t page = begin; page < end; page += 4 * kib) {
        bytes_[page] = std::byte{};
      }
    });
  }

  template <class T = std::byte>
  static std::span<T> at(DeviceAddress address, std::size_t bytes = std::dynamic_extent) {
    const auto part =
        static_cast<CpuBuffer*>(address.buffer)->bytes_.subspan(address.offset, bytes);
    return {std::bit_cast<T*>(part.data()), part.size() / sizeof(T)};
  }

 private:
  std::unique_ptr<HostBuffer> pages_;
  std::span<std::byte> bytes_;
};

class CpuQueue final : public Queue {
 public:
  explicit CpuQueue(std::uint64_t cache_bytes) : cache_bytes_(cache_bytes) {}

  void upload(DeviceAddress to, std::span<const std::byte> from) override {
    submit([this, to, from] { copy_bytes(CpuBuffer::at(to, from.size()), from); });
  }

  void download(std::span<std::byte> to, DeviceAddress from) override {
    submit([this, to, from] { copy_bytes(to, CpuBuffer::at(from, to.size())); });
  }

  void copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) override {
    submit([this, to, from, bytes] {
      copy_bytes(CpuBuffer::at(to, bytes), CpuBuffer::at(from, bytes));
    });
  }

  void launch(const Kernel& kernel) override {
    submit([this, kernel] { std::visit([this](const auto& which) { this->run(which); }, kernel); });
  }

  void gather(const GatherKernel& kernel) override {
    submit([this, kernel] {
      const auto places = CpuBuffer::at<const std::uint32_t>({kernel.places});
      const std::size_t bytes = kernel.piece_bytes;
      copy_pieces(
          CpuBuffer::at(kernel.to), CpuBuffer::at(kernel.from), kernel.pieces, bytes,
          [&](std::size_t piece) { return std::pair{piece * bytes, places[piece] * bytes}; });
    });
  }

  void copy_rows(const RowCopy& rows) override {
    const auto bytes_at = [](const CopyEnd& end) {
      return end.is_on_host() ? end.on_host() : CpuBuffer::at(end.on_device());
    };
    submit([this, rows, to = bytes_at(rows.to), from = bytes_at(rows.from)] {
      copy_pieces(to, from, rows.rows, rows.row_bytes,
                  [&](std::size_t row) { return std::pair{row * rows.pitch, row * rows.pitch}; });
    });
  }

  [[nodiscard]] unsigned threads_used() const override { return threads_.threads_used(); }

  // A flush means that the caller wants to go on while the work runs, which needs a worker thread.
  // Until the first flush, work is done within the call, which is cheaper.
  void flush() override {
    if (!worker_) {
      worker_.emplace();
    }
  }

  void wait() override {
    if (worker_) {
      worker_->wait();
    }
  }

  double time_on_device(const std::function<void()>& /*enqueue*/) override {
    throw Unsupported(no_device_clock);
  }

 private:
  template <class Task>
  void submit(const Task& task) {
    if (worker_) {
      worker_->post(task);
    } else {
      task();
    }
  }

  void copy_bytes(std::span<std::byte> to, std::span<const std::byte> from) {
    threads_.for_slices(from.size(), [&](std::size_t begin, std::size_t end) {
      std::memcpy(&to[begin], &from[begin], end - begin);
    });
  }

  // `starts_of` gives a piece's offsets in `to` and in `from`.
  void copy_pieces(std::span<std::byte> to, std::span<const std::byte> from, std::size_t pieces,
                   std::size_t piece_bytes, const auto& starts_of) {
    threads_.for_slices(pieces * piece_bytes, [&](std::size_t begin, std::size_t end) {
      for (std::size_t piece = begin / piece_bytes; begin < end; ++piece) {
        const std::size_t within = begin - (piece * piece_bytes);
        const std::size_t bytes = std::min(piece_bytes - within, end - begin);
        const auto [to_start, from_start] = starts_of(piece);
        std::memcpy(&to[to_start + within], &from[from_start + within], bytes);
        begin += bytes;
      }
    });
  }

  void run(const SquareKernel& kernel) {
    with_element_type<std::complex<float>>(
        kernel.type, [&]<class T>(T /*zero*/) { this->square_as<T>(kernel); });
  }

  template <class T>
  void square_as(const SquareKernel& kernel) {
    const std::size_t bytes = kernel.elements * sizeof(T);
    // No thread wakes in the time that this takes.
    constexpr std::size_t least_share = 32 * kib;
    const bool bypass_cache = 2 * bytes > cache_bytes_;
    const auto square_slice = [&](std::size_t begin, std::size_t end) {
      const auto out = CpuBuffer::at<T>(kernel.out.plus(begin), end - begin);
      const auto in = CpuBuffer::at<const T>(kernel.in.plus(begin), end - begin);
      if (kernel.method == Method::tuned) {
        host_kernels::square_vectors(out, in, bypass_cache);
      } else {
        host_kernels::square_elements(out, in);
      }
    };
    const auto square_with = [&](std::size_t threads) {
      threads_.for_slices(threads, bytes, std::cref(square_slice));
    };
    // Squaring again does no harm, and a case's first operation is not timed.
    std::size_t& threads = square_threads_[bytes];
    if (threads == 0) {
      const std::size_t most =
          kernel.method == Method::naive
              ? 1
              : std::clamp<std::size_t>(bytes / least_share, 1, threads_.size());
      threads = fastest_thread_count(most, [&](std::size_t count) {
        const Stopwatch watch;
        square_with(count);
        return watch.seconds();
      });
    }
    square_with(threads);
  }

  void run(const CopyKernel& kernel) {
    threads_.for_slices(kernel.bytes, [&](std::size_t begin, std::size_t end) {
      streaming_copy(CpuBuffer::at(kernel.to.plus(begin), end - begin),
                     CpuBuffer::at(kernel.from.plus(begin), end - begin));
    });
  }

  void run(const ReadKernel& kernel) {
    const std::atomic_ref sum(CpuBuffer::at<std::uint32_t>({kernel.sum}).front());
    const auto sum_of = [&](std::size_t begin, std::size_t end) {
      return host_kernels::sum_words(CpuBuffer::at({kernel.from, begin}, end - begin));
    };
    if (kernel.passes == 1) {
      threads_.for_slices(kernel.bytes,
                          [&](std::size_t begin, std::size_t end) { sum += sum_of(begin, end); });
      return;
    }
    threads_.run(threads_.size(), [&](std::size_t thread) {
      constexpr std::size_t packet = passes::packet_bytes;
      std::uint32_t own = 0;
      passes::walk(
          thread, threads_.size(), kernel.bytes / packet, kernel.passes,
          [&](std::size_t begin, std::size_t end) { own += sum_of(begin * packet, end * packet); });
      sum += own;
    });
  }

  void run(const WriteKernel& kernel) {
    threads_.for_slices(kernel.bytes, [&](std::size_t begin, std::size_t end) {
      host_kernels::write_ramp(CpuBuffer::at(kernel.to.plus(begin), end - begin),
                               kernel.first + (static_cast<std::uint32_t>(begin / 4) * kernel.step),
                               kernel.step);
    });
  }

  void run(const EmptyKernel& /*kernel*/) {
    threads_.run(threads_.size(), [](std::size_t /*thread*/) {});
  }

  static void run(const ChaseKernel& kernel) {
    const auto state = CpuBuffer::at<std::uint64_t>({kernel.state});
    state[0] = host_kernels::follow_links(CpuBuffer::at<const std::uint64_t>({kernel.links}),
                                          state[0], kernel.steps);
    state[1] += kernel.steps;
  }

  ThreadPool threads_{usable_cpus()};
  std::uint64_t cache_bytes_;
  // By size.
  std::map<std::size_t, std::size_t> square_threads_;
  std::optional<Worker> worker_;
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(std::uint64_t cache_bytes) : cache_bytes_(cache_bytes) {}

  Capabilities capabilities() override {
    using enum Feature;
    Capabilities can = basic_capabilities();
    can.benchmarks.insert(Benchmark::reread);
    can.methods.insert({Method::staged, Method::scalar});
    can.memories.insert({Memory::pinned, Memory::huge_pages});
    can.types.insert(ElementType::f64);
    can.features = {kernel_on_host_memory,
                    kernel_on_pageable_memory,
                    overlap,
                    overlap_of_pageable_memory,
                    uncached_loads,
                    uses_host_cpus};
    return can;
  }

  MemoryLimits memory_limits() override { return {.shares_host_memory = true}; }

  // Pinning matters to a DMA engine. The CPU copies through its page tables either way.
  std::unique_ptr<HostBuffer> allocate_host(Memory kind, std::size_t bytes) override {
    return kind == Memory::huge_pages ? allocate_huge_pages(bytes) : allocate_pages(bytes);
  }

  std::unique_ptr<DeviceBuffer> allocate_device(std::size_t bytes) override {
    return std::make_unique<CpuBuffer>(bytes);
  }

  std::unique_ptr<DeviceBuffer> map_host(HostBuffer& buffer) override {
    return std::make_unique<CpuBuffer>(buffer.bytes());
  }

  std::unique_ptr<Queue> make_queue(Clock /*clock*/) override {
    return std::make_unique<CpuQueue>(cache_bytes_);
  }

 private:
  std::uint64_t cache_bytes_;
};

}  // namespace

std::unique_ptr<Device> open_host_device(std::optional<std::uint64_t> cache_bytes) {
  constexpr std::uint64_t usual_cache_bytes = 32 * mib;
  return std::make_unique<CpuDevice>(cache_bytes.value_or(usual_cache_bytes));
}

}  // namespace gpubench
