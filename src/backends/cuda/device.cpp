#include "backends/cuda/device.hpp"

#include <map>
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

// It lasts for one job only: without a switch a GPU can have just eight peers, and each slows its
// allocations.
class PeerAccess : public Resource {
 public:
  PeerAccess(int ordinal, int peer) : ordinal_(ordinal), peer_(peer) {
    select(ordinal_);
    const cudaError_t status = cudaDeviceEnablePeerAccess(peer_, 0);
    if (status == cudaErrorTooManyPeers) {
      throw Unsupported(
          "without NVSwitch a GPU can have only eight peers at once; choose fewer with --device",
          status);
    }
    check(status, "enabling peer access");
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

  void enable_access_to(int peer) {
    if (peer != gpu_.ordinal) {
      peer_access_.try_emplace(peer, gpu_.ordinal, peer);
    }
  }

  void note_unreachable_peer() { reaches_its_peers_ = false; }

  Capabilities capabilities() override {
    using enum Feature;
    Capabilities can = basic_capabilities();
    can.benchmarks.insert({Benchmark::p2p, Benchmark::p2p_duplex, Benchmark::reread});
    can.methods.insert({Method::staged, Method::scalar, Method::kernel_write, Method::api_read,
                        Method::tma, Method::tma_read, Method::batch});
    can.memories.insert({Memory::pinned, Memory::write_combined, Memory::peer});
    if (attribute_of(gpu_.ordinal, cudaDevAttrHostRegisterSupported) != 0) {
      can.memories.insert({Memory::registered, Memory::huge_pages});
    }
    can.types.insert(ElementType::f64);
    can.features = {device_clock,          device_clock_for_pageable_memory,
                    kernel_on_host_memory, overlap,
                    uncached_loads,        portable_host_memory};
    if (attribute_of(gpu_.ordinal, cudaDevAttrComputeCapabilityMajor) >= 9) {
      can.features.insert(bulk_copy_engine);
    }
    // Where the GPU only mirrors the host's page tables, a kernel's first touch moves the page to
    // it.
    if (attribute_of(gpu_.ordinal, cudaDevAttrPageableMemoryAccessUsesHostPageTables) != 0) {
      can.features.insert(kernel_on_pageable_memory);
    }
    if (reaches_its_peers_) {
      can.features.insert(kernel_on_peer_memory);
    }
    return can;
  }

  MemoryLimits memory_limits() override {
    gpu_.make_current();
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), "reading the GPU's free memory");
    // On an integrated GPU, CUDA counts Linux's page cache as used, so the host's free memory is
    // the better limit.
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
  std::map<int, PeerAccess> peer_access_;
  bool reaches_its_peers_ = true;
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

DeviceGroup open_device_group(const Job& job) {
  const auto ordinal_at = [&](std::size_t place) {
    return static_cast<int>(job.devices.at(place));
  };
  DeviceGroup group;
  const auto gpu_at = [&](std::size_t place) -> Gpu& {
    return static_cast<Gpu&>(*group.devices.at(place));
  };
  for (std::size_t place = 0; place < job.devices.size(); ++place) {
    group.devices.push_back(open_device(ordinal_at(place)));
  }
  for (std::size_t index = 0; index < job.flows.size(); ++index) {
    const Flow& flow = job.flows[index];
    if (!flow.peer) {
      continue;
    }
    const int one = ordinal_at(flow.device);
    const int other = ordinal_at(*flow.peer);
    if (one == other || (can_access(one, other) && can_access(other, one))) {
      gpu_at(flow.device).enable_access_to(other);
      gpu_at(*flow.peer).enable_access_to(one);
      group.direct_flows.insert(index);
      continue;
    }
    // The flows of a job run together or not at all.
    for (std::size_t place = 0; place < job.devices.size(); ++place) {
      gpu_at(place).note_unreachable_peer();
    }
  }
  return group;
}

}  // namespace gpubench::cuda
