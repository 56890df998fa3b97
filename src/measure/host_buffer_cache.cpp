#include "measure/host_buffer_cache.hpp"

#include "model/benchmarks.hpp"

namespace gpubench {

std::uint64_t HostBufferCache::keep_only_usable_by(const Case& work, Device* device) {
  const std::size_t bytes = work.bytes + work.offset;
  std::erase_if(items_, [&](const Item& item) {
    return item.device != device || item.kind != Memory::pinned || work.memory != item.kind ||
           item.numa != work.numa || item.buffer->bytes().size() != bytes;
  });
  while (items_.size() > traits_of(work.benchmark).host_buffers) {
    items_.pop_back();
  }
  for (Item& item : items_) {
    item.is_taken = false;
  }
  return items_.size() * bytes;
}

HostBuffer& HostBufferCache::take(const Case& work, Device& device) {
  if (const auto spare = std::ranges::find(items_, false, &Item::is_taken); spare != items_.end()) {
    spare->is_taken = true;
    return *spare->buffer;
  }
  const Memory kind = work.memory.value();
  items_.push_back({.device = &device,
                    .kind = kind,
                    .numa = work.numa,
                    .buffer = device.allocate_host(kind, work.bytes + work.offset),
                    .is_taken = true});
  return *items_.back().buffer;
}

}  // namespace gpubench
