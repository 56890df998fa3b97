#pragma once

#include <bit>
#include <tuple>

#include "backends/cuda/status.hpp"
#include "device/device.hpp"

// Allocations are made on the calling thread's current GPU.
namespace gpubench::cuda {

// A destructor cannot report a failure. One that matters is sticky, and fails the next call.
template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { std::ignore = Release(handle); }
};

// The current GPU belongs to the thread, and one runner may have several open.
void select(int ordinal);

std::unique_ptr<HostBuffer> allocate_host_memory(Memory kind, std::size_t bytes);

// A GPU as it was opened. Both ends of a flow may be the same GPU, and still have an Owner each.
struct Owner {
  int ordinal = 0;
  unsigned multiprocessors = 0;
  // Selecting a GPU switches to its primary context. The library works in any context of its
  // caller's, and makes that one current on each thread itself.
  bool uses_current_context = false;

  void make_current() const {
    if (!uses_current_context) {
      select(ordinal);
    }
  }
};

class GpuBuffer final : public DeviceBuffer {
 public:
  GpuBuffer(const Owner& owner, std::size_t bytes);
  GpuBuffer(const Owner& owner, HostBuffer& mapped);
  // A view of device memory that somebody else owns.
  GpuBuffer(const Owner& owner, std::span<const std::byte> foreign)
      : owner_(&owner), bytes_(foreign) {}

  template <class T = void>
  static T* at(DeviceAddress address) {
    return std::bit_cast<T*>(of(address).bytes_.subspan(address.offset).data());
  }
  static const Owner* owner_of(DeviceAddress address) { return of(address).owner_; }

 private:
  static const GpuBuffer& of(DeviceAddress address) {
    return static_cast<GpuBuffer&>(*address.buffer);
  }

  const Owner* owner_;
  std::unique_ptr<void, Releaser<cudaFree>> allocation_;
  std::span<const std::byte> bytes_;
};

}  // namespace gpubench::cuda
