#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "base/resource.hpp"
#include "device/errors.hpp"
#include "device/kernel.hpp"
#include "model/discovery.hpp"

// What a back end implements. Every call may throw one of the errors in errors.hpp. Buffers and
// queues must not outlive their Device.
namespace gpubench {

class HostBuffer : public Resource {
 public:
  [[nodiscard]] virtual std::span<std::byte> bytes() const = 0;
};

// Only the back end that made it looks inside.
class DeviceBuffer : public Resource {};

// Runs work in order, possibly after the call has returned. Separate queues may be used from
// separate threads. The destructor waits for what is queued.
class Queue : public Resource {
 public:
  virtual void upload(DeviceAddress to, std::span<const std::byte> from) = 0;
  virtual void download(std::span<std::byte> to, DeviceAddress from) = 0;
  // In a DevicePair, either buffer may be the other device's.
  virtual void copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) = 0;
  virtual void launch(const Kernel& kernel) = 0;

  // Has what is queued start, without waiting for it.
  virtual void flush() = 0;
  virtual void wait() = 0;
  // Calls `enqueue`, waits, and returns the seconds that the API's events give to that work. Only
  // on a queue made for Clock::device.
  virtual double time_on_device(const std::function<void()>& enqueue) = 0;
};

struct MemoryLimits {
  // The most that all device buffers together can take now.
  std::optional<std::uint64_t> device_bytes;
  std::optional<std::uint64_t> largest_allocation;
  // Device buffers use up the host's memory, as on a CPU or an integrated GPU.
  bool shares_host_memory = false;
  // Host memory that the runtime may still claim for itself, to compile a kernel for instance.
  std::uint64_t runtime_bytes = 0;
};

// Buffers and queues are made while no other thread uses the device: NVIDIA's OpenCL driver crashes
// otherwise.
class Device : public Resource {
 public:
  // Throws Unsupported for a case that the API cannot run, or would time wrongly.
  virtual void require_support(const Case& work) = 0;
  virtual MemoryLimits memory_limits() = 0;
  // A back end without pinned memory gives ordinary memory for it, which serves for checking.
  virtual std::unique_ptr<HostBuffer> allocate_host(Memory kind, std::size_t bytes) = 0;
  virtual std::unique_ptr<DeviceBuffer> allocate_device(std::size_t bytes) = 0;
  // The host's own memory, not a copy of it, for kernels to read and write.
  virtual std::unique_ptr<DeviceBuffer> map_host(HostBuffer& buffer) = 0;
  virtual std::unique_ptr<Queue> make_queue(Clock clock) = 0;
};

// Two devices that can use each other's buffers.
struct DevicePair {
  std::unique_ptr<Device> first;
  std::unique_ptr<Device> second;
  // Each reaches the other's memory without going through the host's.
  bool has_direct_access = false;
};

class Backend : public Resource {
 public:
  // GPUs first. A missing or failing driver is a Problem in the result, not an exception. Names and
  // numbers (`backend`, `index`) are left to the front end.
  virtual Discovery discover() = 0;
  // Indices count in the devices of the last discover().
  virtual std::unique_ptr<Device> open(std::size_t index) = 0;
  virtual DevicePair open_pair(std::size_t /*first*/, std::size_t /*second*/) {
    throw Unsupported("this back end cannot copy between devices");
  }
};

// Defined once in each back end; a runner links exactly one.
std::unique_ptr<Backend> make_backend();

}  // namespace gpubench
