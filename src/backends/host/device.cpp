#include "backends/host/device.hpp"

#include <sys/mman.h>

#include <bit>
#include <cstring>
#include <tuple>

#include "core/size.hpp"
#include "device/pageable_buffer.hpp"
#include "device/thread_pool.hpp"
#include "kernels/host/square.hpp"

namespace gpubench {
namespace {

constexpr const char* no_device_clock = "the host back end has no device clock; use --clock host";

class CpuBuffer final : public DeviceBuffer {
 public:
  CpuBuffer(std::size_t bytes, ThreadPool& threads) : pages_(bytes) {
    const auto memory = pages_.bytes();
    // Only advice: a kernel without huge pages refuses it, and the buffer works all the same.
    std::ignore = madvise(memory.data(), bytes, MADV_HUGEPAGE);
    // Linux puts a page near the thread that first touches it.
    threads.for_slices(bytes, [&](std::size_t begin, std::size_t end) {
      for (std::size_t page = begin; page < end; page += 4 * kib) {
        memory[page] = std::byte{};
      }
    });
  }

  static std::span<std::byte> at(DeviceAddress address, std::size_t bytes) {
    return static_cast<CpuBuffer*>(address.buffer)->pages_.bytes().subspan(address.offset, bytes);
  }

 private:
  PageableBuffer pages_;
};

template <class T>
std::span<T> elements_in(DeviceBuffer* buffer, std::size_t begin, std::size_t end) {
  const auto bytes = CpuBuffer::at({.buffer = buffer, .offset = begin}, end - begin);
  return {std::bit_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

class CpuQueue final : public Queue {
 public:
  CpuQueue(ThreadPool& threads, std::uint64_t cache_bytes)
      : threads_(&threads), cache_bytes_(cache_bytes) {}

  void upload(DeviceAddress to, std::span<const std::byte> from) override {
    copy_bytes(CpuBuffer::at(to, from.size()), from);
  }

  void download(std::span<std::byte> to, DeviceAddress from) override {
    copy_bytes(to, CpuBuffer::at(from, to.size()));
  }

  void copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) override {
    copy_bytes(CpuBuffer::at(to, bytes), CpuBuffer::at(from, bytes));
  }

  void square(const SquareLaunch& launch) override {
    with_element_type<std::complex<float>>(launch,
                                           [&]<class T>(T /*zero*/) { square_as<T>(launch); });
  }

  void wait() override {}

  double time_on_device(std::size_t /*times*/, const std::function<void()>& /*enqueue*/) override {
    throw Unsupported(no_device_clock);
  }

 private:
  void copy_bytes(std::span<std::byte> to, std::span<const std::byte> from) {
    threads_->for_slices(from.size(), [&](std::size_t begin, std::size_t end) {
      std::memcpy(&to[begin], &from[begin], end - begin);
    });
  }

  template <class T>
  void square_as(const SquareLaunch& launch) {
    const std::size_t bytes = launch.elements * sizeof(T);
    const bool bypass_cache = 2 * bytes > cache_bytes_;
    const auto square_slice = [&](std::size_t begin, std::size_t end) {
      const auto out = elements_in<T>(launch.out, begin, end);
      const auto in = elements_in<const T>(launch.in, begin, end);
      if (launch.method == Method::tuned) {
        host_kernels::square_vectors(out, in, bypass_cache);
      } else {
        host_kernels::square_elements(out, in);
      }
    };
    if (launch.method == Method::naive) {
      square_slice(0, bytes);
    } else {
      threads_->for_slices(bytes, std::cref(square_slice));
    }
  }

  ThreadPool* threads_;
  std::uint64_t cache_bytes_;
};

class CpuDevice final : public Device {
 public:
  CpuDevice(unsigned threads, std::uint64_t cache_bytes)
      : threads_(threads), cache_bytes_(cache_bytes) {}

  void require_support(const Case& work) override {
    if (work.clock == Clock::device) {
      throw Unsupported(no_device_clock);
    }
  }

  MemoryLimits memory_limits() override { return {.shares_host_memory = true}; }

  // Pinning matters to a DMA engine. The CPU copies through its page tables either way.
  std::unique_ptr<HostBuffer> allocate_host(Memory /*kind*/, std::size_t bytes) override {
    return std::make_unique<PageableBuffer>(bytes);
  }

  std::unique_ptr<DeviceBuffer> allocate_device(std::size_t bytes) override {
    return std::make_unique<CpuBuffer>(bytes, threads_);
  }

  std::unique_ptr<Queue> make_queue(Clock /*clock*/) override {
    return std::make_unique<CpuQueue>(threads_, cache_bytes_);
  }

 private:
  ThreadPool threads_;
  std::uint64_t cache_bytes_;
};

}  // namespace

std::unique_ptr<Device> open_host_device(unsigned threads,
                                         std::optional<std::uint64_t> cache_bytes) {
  constexpr std::uint64_t usual_cache_bytes = 32 * mib;
  return std::make_unique<CpuDevice>(threads, cache_bytes.value_or(usual_cache_bytes));
}

}  // namespace gpubench
