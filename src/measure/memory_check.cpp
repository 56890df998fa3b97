#include "measure/memory_check.hpp"

#include <fmt/format.h>

#include "base/size.hpp"
#include "measure/benchmarks.hpp"

namespace gpubench {
namespace {

// Thread stacks, samples and the like.
constexpr std::uint64_t own_bytes = 16 * mib;
// Those of a pipelined round trip.
constexpr std::uint64_t most_buffers = 8;

}  // namespace

std::uint64_t require_memory(const Case& work, std::size_t room, const MemoryLimits& limits,
                             std::optional<std::uint64_t> free_host_bytes) {
  const auto require = [&](std::uint64_t needed, std::optional<std::uint64_t> limit,
                           std::string_view of_what, std::string_view limit_is) {
    if (limit && needed > *limit) {
      throw OutOfMemory(fmt::format("needs {} {}, but {} {}; choose a smaller size{}",
                                    rounded_size(needed), of_what, limit_is, rounded_size(*limit),
                                    work.pitch > 0 ? " or pitch" : ""));
    }
  };
  const Footprint buffers = footprint(work);
  require(buffers.device_bytes, limits.device_bytes, "of device memory",
          "what is free on the device is");
  const std::uint64_t bytes = buffer_bytes(work) + work.offset;
  require(bytes, limits.largest_allocation, "in one allocation", "the device's largest is");
  require(allocation_bytes(bytes, work.queues * room), limits.largest_allocation,
          "in one allocation, with room to shift each repetition", "the device's largest is");

  const std::uint64_t on_devices = buffers.device_bytes * (has_peer(work) ? 2 : 1);
  const std::uint64_t on_host = buffers.host_bytes + (limits.shares_host_memory ? on_devices : 0);
  const std::uint64_t page_tables = on_host / 256;
  // The checker's, and a staged copy's or a peer's checker's.
  const std::uint64_t chunks = 2 * std::min<std::uint64_t>(Staging::most_pinned_bytes, 2 * bytes);
  const std::uint64_t pieces = work.bytes == 0 ? 0 : work.bytes / build::piece_bytes_of(work);
  const std::uint64_t padding =
      (most_buffers * (room + allocation_unit)) + (pieces * work.queues * room);
  const std::uint64_t margin = page_tables + padding + chunks + own_bytes + limits.runtime_bytes;
  require(on_host + margin, free_host_bytes,
          fmt::format("of host memory ({} for buffers)", rounded_size(on_host)),
          "the machine and its cgroup leave");
  return on_host + padding;
}

}  // namespace gpubench
