#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "base/resource.hpp"
#include "device/capabilities.hpp"
#include "device/communicator.hpp"
#include "device/errors.hpp"
#include "device/kernel.hpp"
#include "device/pieces.hpp"
#include "model/discovery.hpp"
#include "model/job.hpp"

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
  // In a DeviceGroup, either buffer may be another device's.
  virtual void copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) = 0;
  virtual void launch(const Kernel& kernel) = 0;

  // With one of the calls above for each piece.
  virtual void copy_each(const PieceCopy& list) {
    const std::size_t bytes = list.piece_bytes;
    for (std::size_t piece = 0; piece < list.places.size(); ++piece) {
      const CopyEnd to = list.to.plus(piece * bytes);
      const CopyEnd from = list.from.plus(list.places[piece] * bytes);
      if (from.is_on_host()) {
        upload(to.on_device(), from.on_host().first(bytes));
      } else if (to.is_on_host()) {
        download(to.on_host().first(bytes), from.on_device());
      } else {
        copy(to.on_device(), from.on_device(), bytes);
      }
    }
  }
  // A back end need not have these three.
  virtual void copy_batch(const PieceCopy& /*list*/) {
    throw Unsupported("this back end has no call for a batch of copies");
  }
  virtual void gather(const GatherKernel& /*kernel*/) {
    throw Unsupported("this back end has no kernel that gathers pieces");
  }
  virtual void copy_rows(const RowCopy& /*rows*/) {
    throw Unsupported("this back end has no 2D copy");
  }

  // The kernels that fill and check buffers. Without them, or without them for this card, a back
  // end throws Unsupported, and the host does that work. `tally` holds a patterns::Tally.
  virtual void fill(const PatternRange& /*range*/) { throw Unsupported("no kernel fills buffers"); }
  virtual void compare(const PatternRange& /*range*/, DeviceBuffer& /*tally*/) {
    throw Unsupported("no kernel checks buffers");
  }

  // The CPU's threads that did its last work, where the back end has its own. Only after wait().
  [[nodiscard]] virtual unsigned threads_used() const { return 0; }

  // Starts the queued work, without waiting for it.
  virtual void flush() = 0;
  virtual void wait() = 0;
  // From now on wait() sleeps, if it would spin. It returns a little later, but frees the CPU.
  virtual void stop_spinning() {}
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
  // What it can run and time rightly.
  virtual Capabilities capabilities() = 0;
  virtual MemoryLimits memory_limits() = 0;
  // A back end without pinned memory gives ordinary memory instead, so that the checker still has
  // its chunks.
  virtual std::unique_ptr<HostBuffer> allocate_host(Memory kind, std::size_t bytes) = 0;
  virtual std::unique_ptr<DeviceBuffer> allocate_device(std::size_t bytes) = 0;
  // The host's own memory, not a copy of it, for kernels to read and write.
  virtual std::unique_ptr<DeviceBuffer> map_host(HostBuffer& buffer) = 0;
  virtual std::unique_ptr<Queue> make_queue(Clock clock) = 0;
};

inline bool is_a_cpu(Device& device) {
  return device.capabilities().features.contains(Feature::uses_host_cpus);
}

// The devices of a job, of which the two ends of each flow can use each other's buffers.
struct DeviceGroup {
  // In the job's order.
  std::vector<std::unique_ptr<Device>> devices;
  // The flows, by their place in the job, whose ends reach each other's memory without going
  // through the host's.
  std::set<std::size_t> direct_flows;
};

class Backend : public Resource {
 public:
  // GPUs first. A missing or failing driver is a Problem in the result, not an exception. Names and
  // numbers (`backend`, `index`) are left to the front end.
  virtual Discovery discover() = 0;
  // Indices count in the devices of the last discover().
  // Different devices may be opened from different threads at once.
  virtual std::unique_ptr<Device> open(std::size_t index) = 0;
  // For a job that has peers.
  virtual DeviceGroup open_group(const Job& /*job*/) {
    throw Unsupported("this back end cannot copy between devices");
  }

  // Each of the two below does this too.
  virtual void load_collectives() { throw Unsupported(no_collectives); }
  // For a Membership. The process that made it must live until all have joined.
  virtual std::string make_communicator_id() { throw Unsupported(no_collectives); }
  // Returns when all ranks have joined, and throws if that takes longer.
  virtual std::unique_ptr<Communicator> join(const Job& /*job*/, double /*timeout_seconds*/) {
    throw Unsupported(no_collectives);
  }

 private:
  static constexpr const char* no_collectives = "collectives run through NCCL; use --device cuda";
};

// Defined once in each back end; a runner links exactly one.
std::unique_ptr<Backend> make_backend();

}  // namespace gpubench
