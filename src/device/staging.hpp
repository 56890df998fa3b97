#pragma once

#include <array>

#include "base/size.hpp"
#include "device/device.hpp"
#include "device/thread_pool.hpp"

namespace gpubench {

// Moves data to and from a device through pinned chunks. Each thread has two chunks with a queue
// each, and works on one while the other is on the link. Chunks, queues and threads are made when
// first needed. Every call returns when its data has arrived. After an error on one thread, no
// thread starts another chunk.
class Staging : public Resource {
 public:
  // Fills or consumes the chunk that stands for the bytes from `position` on. Called from several
  // threads at once, with positions that are multiples of 4096.
  using ChunkWork = std::function<void(std::span<std::byte> chunk, std::size_t position)>;

  // More threads gain nothing, and in OpenCL they contend. Chunks small enough to stay in the CPU's
  // cache lose: each costs a pause on the link, and the device reads cached lines slowly.
  static constexpr unsigned most_threads = 12;
  static constexpr std::size_t usual_chunk_bytes = 4 * mib;
  static constexpr std::size_t most_pinned_bytes = 2 * usual_chunk_bytes * most_threads;

  // With a thread for each of `cpus`, up to most_threads. Huge pages are pinned several times
  // sooner than Memory::pinned, but a reset of the device does not free them.
  Staging(Device& device, unsigned cpus, std::size_t chunk_bytes = usual_chunk_bytes,
          Memory chunk_memory = Memory::pinned);

  // Makes now all the chunks and queues that any copy can need.
  void reserve();

  // The staged copy: from and to any memory, at any size and alignment.
  void upload(DeviceAddress to, std::span<const std::byte> from);
  // `after_copying` gets each chunk, if it is given.
  void download(std::span<std::byte> to, DeviceAddress from, const ChunkWork& after_copying = {});

  void upload(DeviceAddress to, std::size_t bytes, const ChunkWork& produce);
  void download(DeviceAddress from, std::size_t bytes, const ChunkWork& consume);

  ThreadPool& threads() { return threads_; }

 private:
  struct Slot;
  using SlotWork = std::function<void(Slot&)>;

  void for_chunks(std::size_t bytes, const SlotWork& start, const SlotWork& finish);
  void provide(std::size_t slots, std::size_t chunk_bytes);

  Device* device_;
  std::size_t chunk_bytes_;
  Memory chunk_memory_;
  std::unique_ptr<HostBuffer> chunks_;
  std::vector<std::unique_ptr<Queue>> queues_;
  ThreadPool threads_;
};

}  // namespace gpubench
