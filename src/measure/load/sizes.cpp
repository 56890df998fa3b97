#include "measure/load/sizes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/size.hpp"

namespace gpubench {
namespace {

// The rest is for the runtime, which loads kernels as they are needed, and for rounding.
constexpr double share_of_free_memory = 0.95;
// Memory that is the host's too is needed by the system, which kills a process that takes it all.
constexpr double share_of_host_memory = 0.5;
// Larger than a CPU's caches. Nobody soaks a CPU but to try the command.
constexpr std::uint64_t bytes_of_a_cpu = 256 * mib;
// A link is idle while its next kernel waits for one of the memory's, so its steps must be long.
constexpr std::uint64_t most_link_bytes = 256 * mib;
constexpr std::uint64_t least_link_bytes = 256 * kib;

LoadSizes sizes_for(std::uint64_t walked_bytes, bool has_peers) {
  const std::uint64_t link_bytes = std::clamp(walked_bytes / 64, least_link_bytes, most_link_bytes);
  return {.walked_bytes = walked_bytes,
          .host_bytes = link_bytes,
          .peer_bytes = has_peers ? 2 * link_bytes : 0};
}

// A link has two buffers at each end, and a GPU is its peers' far end too.
std::uint64_t link_bytes_on_device(const LoadSizes& sizes) {
  return (2 * sizes.host_bytes) + (4 * sizes.peer_bytes);
}

std::uint64_t share_of(std::uint64_t bytes, double share) {
  return static_cast<std::uint64_t>(static_cast<double>(bytes) * share);
}

void require_room(std::uint64_t needed, std::uint64_t room, std::string_view where) {
  if (needed > room) {
    throw OutOfMemory(
        fmt::format("it needs {} of {} memory, and can have {}; choose a smaller --size",
                    rounded_size(needed), where, rounded_size(room)));
  }
}

}  // namespace

LoadSizes size_the_load(Device& device, std::optional<std::uint64_t> wanted, bool has_peers,
                        std::optional<std::uint64_t> host_bytes) {
  const MemoryLimits limits = device.memory_limits();
  const std::uint64_t host_room = share_of(host_bytes.value_or(largest_size), share_of_host_memory);
  const std::uint64_t device_room = std::min(limits.device_bytes.value_or(largest_size),
                                             limits.shares_host_memory ? host_room : largest_size);
  if (!wanted) {
    const std::uint64_t all = is_a_cpu(device) ? std::min(bytes_of_a_cpu, device_room / 2)
                                               : share_of(device_room, share_of_free_memory);
    // A GPU with next to nothing free is refused below.
    wanted = std::max(all, 16 * mib) - link_bytes_on_device(sizes_for(all, has_peers));
  }
  const LoadSizes sizes = sizes_for(*wanted, has_peers);
  require_room(sizes.walked_bytes + link_bytes_on_device(sizes), device_room, "the GPU's");
  require_room(2 * sizes.host_bytes, host_room, "the host's");
  return sizes;
}

}  // namespace gpubench
