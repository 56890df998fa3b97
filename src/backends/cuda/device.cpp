#include "backends/cuda/device.hpp"

#include <tuple>

#include "backends/cuda/diagnosis.hpp"
#include "backends/cuda/queue.hpp"
#include "base/size.hpp"

namespace gpubench::cuda {
namespace {

bool can_access(int ordinal, int peer) {
  int can = 0;
  check(cudaDeviceCanAccessPeer(&can, ordinal, peer), "asking for peer access");
  return can != 0;
}

// For one pair at a time: a GPU can have only eight peers without a switch, and each slows its
// allocations.
class PeerAccess : public Resource {
 public:
  PeerAccess(int ordinal, int peer) : ordinal_(ordinal), peer_(peer) {
    select(ordinal_);
    check(cudaDeviceEnablePeerAccess(peer_, 0), "enabling peer access");
  }

  ~PeerAccess() override {
    if (cudaSetDevice(ordinal_) == cudaSuccess) {
      std::ignore = cudaDeviceDisablePeerAccess(peer_);
    }
  }

 private:
  int ordinal_;
  int peer_;
};

Owner open_in_primary_context(int ordinal) {
  const int multiprocessors = attribute_of(ordinal, cudaDevAttrMultiProcessorCount);
  if (const cudaError_t status = make_context(ordinal); status != cudaSuccess) {
    const int mode = attribute_of(ordinal, cudaDevAttrComputeMode);
    throw DeviceError(diagnose_context(status, mode).message(), status);
  }
  return {.ordinal = ordinal, .multiprocessors = static_cast<unsigned>(multiprocessors)};
}

class Gpu final : public Device {
 public:
  explicit Gpu(const Owner& gpu) : gpu_(gpu) {}

  void reach(int peer) {
    if (peer != gpu_.ordinal) {
      peer_access_.emplace(gpu_.ordinal, peer);
    }
    reaches_peer_ = true;
  }

  void require_support(const Case& work) override {
    // Where it seems to work, the driver moves the pages to the GPU, and the link is not measured.
    if (kernel_touches_host(work) && work.memory == Memory::pageable) {
      throw Unsupported("a kernel cannot reach pageable memory");
    }
    if (overlaps_transfers(work) && work.memory == Memory::pageable) {
      throw Unsupported(
          "CUDA copies pageable memory within the call, so two copies cannot overlap");
    }
    if (has_peer(work) && work.method != Method::api && !reaches_peer_) {
      throw Unsupported("a kernel needs direct peer access, which these GPUs do not have");
    }
  }

  MemoryLimits memory_limits() override {
    gpu_.make_current();
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), "reading the GPU's free memory");
    // To CUDA, the page cache is memory that an integrated GPU cannot have. The host knows better.
    const bool is_integrated = attribute_of(gpu_.ordinal, cudaDevAttrIntegrated) != 0;
    return {.device_bytes = is_integrated ? std::nullopt : std::optional{free_bytes},
            .shares_host_memory = is_integrated,
            .runtime_bytes = 192 * mib};
  }

  std::unique_ptr<HostBuffer> allocate_host(Memory kind, std::size_t bytes) override {
    gpu_.make_current();
    return allocate_host_memory(kind, bytes);
  }

  std::unique_ptr<DeviceBuffer> allocate_device(std::size_t bytes) override {
    gpu_.make_current();
    return std::make_unique<GpuBuffer>(gpu_, bytes);
  }

  std::unique_ptr<DeviceBuffer> map_host(HostBuffer& buffer) override {
    gpu_.make_current();
    return std::make_unique<GpuBuffer>(gpu_, buffer);
  }

  std::unique_ptr<Queue> make_queue(Clock clock) override { return make_stream_queue(gpu_, clock); }

 private:
  Owner gpu_;
  std::optional<PeerAccess> peer_access_;
  bool reaches_peer_ = false;
};

}  // namespace

cudaError_t make_context(int ordinal) {
  const cudaError_t status = cudaSetDevice(ordinal);
  return status == cudaSuccess ? cudaFree(nullptr) : status;
}

std::unique_ptr<Device> open_device(int ordinal) {
  return std::make_unique<Gpu>(open_in_primary_context(ordinal));
}

std::unique_ptr<Device> open_current_context(int ordinal) {
  const int multiprocessors = attribute_of(ordinal, cudaDevAttrMultiProcessorCount);
  return std::make_unique<Gpu>(Owner{.ordinal = ordinal,
                                     .multiprocessors = static_cast<unsigned>(multiprocessors),
                                     .uses_current_context = true});
}

DevicePair open_device_pair(int first, int second) {
  auto one = std::make_unique<Gpu>(open_in_primary_context(first));
  auto other = std::make_unique<Gpu>(open_in_primary_context(second));
  const bool is_direct =
      first == second || (can_access(first, second) && can_access(second, first));
  if (is_direct) {
    one->reach(second);
    other->reach(first);
  }
  return {.first = std::move(one), .second = std::move(other), .has_direct_access = is_direct};
}

}  // namespace gpubench::cuda
