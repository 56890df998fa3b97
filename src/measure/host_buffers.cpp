#include "measure/host_buffers.hpp"

namespace gpubench {

std::shared_ptr<HostBuffer> HostBuffers::take(Device& device, Memory kind,
                                              const Placement& placement, std::size_t bytes) {
  if (kind != Memory::pinned && kind != Memory::pageable) {
    return device.allocate_host(kind, bytes);
  }
  const bool is_portable = kind == Memory::pageable ||
                           device.capabilities().features.contains(Feature::portable_host_memory);
  const Key key{.device = is_portable ? nullptr : &device, .kind = kind, .placement = placement};
  return pool_.take(key, bytes, [&] {
    const bool is_first_pinned = kind == Memory::pinned && !pool_.has(key);
    const std::size_t size = std::max(bytes, is_first_pinned ? generous_size(device) : 0);
    const double start = host_->now();
    decltype(pool_)::Item item{.buffer = device.allocate_host(kind, size), .bytes = size};
    // With less, the call's fixed cost would count too much. A CPU pins nothing.
    constexpr std::size_t least_timed_bytes = 32 * mib;
    if (const double seconds = host_->now() - start;
        kind == Memory::pinned && size >= least_timed_bytes && seconds > 0 && !is_a_cpu(device)) {
      pin_gb_per_s_ = static_cast<double>(size) / seconds / 1e9;
    }
    return item;
  });
}

// 0 unless there is memory to spare: the large case may yet be skipped.
std::size_t HostBuffers::generous_size(Device& device) const {
  const std::size_t bytes = round_up(expected_pinned_bytes_ + 1, allocation_unit);
  const bool fits = 4 * bytes <= host_->free_memory_bytes().value_or(0) &&
                    bytes <= device.memory_limits().largest_allocation.value_or(bytes);
  return fits ? bytes : 0;
}

}  // namespace gpubench
