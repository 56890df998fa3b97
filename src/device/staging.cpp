#include "device/staging.hpp"

#include <atomic>
#include <cstring>
#include <utility>

#include "device/streaming_copy.hpp"

namespace gpubench {
namespace {

constexpr std::size_t page = 4 * kib;
// Below this, the call that queues a chunk costs more than copying it.
constexpr std::size_t smallest_chunk = 256 * kib;
// A destination larger than this will not stay in the cache, so reading it in first is wasted.
constexpr std::size_t smallest_streamed_copy = 16 * mib;

// The link idles while the first chunks are filled and the last are emptied, so chunks are smaller
// towards both ends. A small copy is cut finer, so that it too has several threads.
struct ChunkSizes {
  ChunkSizes(std::size_t copy_bytes, std::size_t thread_count, std::size_t chunk_bytes)
      : bytes(copy_bytes),
        threads(thread_count),
        largest(
            std::min(chunk_bytes, std::max(smallest_chunk, round_up(bytes / (2 * threads), page)))),
        smallest(std::min(largest, mib)) {}

  [[nodiscard]] std::size_t size_at(std::size_t position) const {
    const std::size_t from_an_end = std::min(position, bytes - position);
    return std::min(bytes - position,
                    std::clamp(round_up(from_an_end / threads, page), smallest, largest));
  }

  std::size_t bytes;
  std::size_t threads;
  std::size_t largest;
  std::size_t smallest;
};

}  // namespace

struct Staging::Slot {
  Queue* queue = nullptr;
  std::span<std::byte> chunk;
  std::size_t position = 0;
};

Staging::Staging(Device& device, unsigned cpus, std::size_t chunk_bytes, Memory chunk_memory)
    : device_(&device),
      chunk_bytes_(chunk_bytes),
      chunk_memory_(chunk_memory),
      threads_(std::clamp(cpus, 1U, most_threads)) {}

void Staging::reserve() {
  provide(2 * threads_.size(), chunk_bytes_);
}

void Staging::upload(DeviceAddress to, std::span<const std::byte> from) {
  upload(to, from.size(), [&](std::span<std::byte> chunk, std::size_t position) {
    std::memcpy(chunk.data(), &from[position], chunk.size());
  });
}

void Staging::download(std::span<std::byte> to, DeviceAddress from,
                       const ChunkWork& after_copying) {
  download(from, to.size(), [&](std::span<std::byte> chunk, std::size_t position) {
    if (to.size() >= smallest_streamed_copy) {
      streaming_copy(to.subspan(position, chunk.size()), chunk);
    } else {
      std::memcpy(&to[position], chunk.data(), chunk.size());
    }
    if (after_copying) {
      after_copying(chunk, position);
    }
  });
}

void Staging::upload(DeviceAddress to, std::size_t bytes, const ChunkWork& produce) {
  for_chunks(
      bytes,
      [&](Slot& slot) {
        produce(slot.chunk, slot.position);
        slot.queue->upload(to.plus(slot.position), slot.chunk);
      },
      [](Slot& /*slot*/) {});
}

void Staging::download(DeviceAddress from, std::size_t bytes, const ChunkWork& consume) {
  for_chunks(
      bytes, [&](Slot& slot) { slot.queue->download(slot.chunk, from.plus(slot.position)); },
      [&](Slot& slot) { consume(slot.chunk, slot.position); });
}

void Staging::for_chunks(std::size_t bytes, const SlotWork& start, const SlotWork& finish) {
  if (bytes == 0) {
    return;
  }
  const ChunkSizes chunk_sizes(bytes, threads_.size(), chunk_bytes_);
  const std::size_t threads =
      std::min(threads_.size(), round_up(bytes, chunk_sizes.smallest) / chunk_sizes.smallest);
  provide(2 * threads, chunk_sizes.largest);

  // Handed out as threads come free, since on a shared host some are slower than others.
  std::atomic<std::size_t> next_position = 0;
  const auto claim = [&] {
    std::size_t position = next_position;
    while (position < bytes && !next_position.compare_exchange_weak(
                                   position, position + chunk_sizes.size_at(position))) {
    }
    return position;
  };
  const auto work_on_chunks = [&](std::size_t thread) {
    std::optional<Slot> under_way;
    const auto finish_previous = [&](std::optional<Slot> started) {
      if (auto previous = std::exchange(under_way, started)) {
        previous->queue->wait();
        finish(*previous);
      }
    };
    for (std::size_t position = claim(), turn = 0; position < bytes; position = claim(), ++turn) {
      const std::size_t index = (2 * thread) + (turn % 2);
      Slot slot{.queue = queues_[index].get(),
                .chunk = chunks_->bytes().subspan(index * chunk_sizes.largest,
                                                  chunk_sizes.size_at(position)),
                .position = position};
      start(slot);
      slot.queue->flush();
      finish_previous(slot);
    }
    finish_previous(std::nullopt);
  };
  threads_.run(threads, [&](std::size_t thread) {
    try {
      work_on_chunks(thread);
    } catch (...) {
      // This stops the other threads: no chunk is left for them to take.
      next_position = bytes;
      throw;
    }
  });
}

void Staging::provide(std::size_t slots, std::size_t chunk_bytes) {
  if (!chunks_ || chunks_->bytes().size() < slots * chunk_bytes) {
    chunks_.reset();
    chunks_ = device_->allocate_host(chunk_memory_, slots * chunk_bytes);
  }
  while (queues_.size() < slots) {
    queues_.push_back(device_->make_queue(Clock::host));
  }
}

}  // namespace gpubench
