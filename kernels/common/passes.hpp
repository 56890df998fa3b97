#pragma once

#include <cstddef>

#include "kernels/common/patterns.hpp"

// How the readers of `reread`, which are threads or blocks of them, share their passes over a
// buffer. Each starts at a slice of its own and reads on round the buffer, one slice for each pass.
// So every packet is read once a pass, and no reader comes back to one before it has read all the
// others: its cache serves it only if the whole buffer fits. kernels/opencl/memory.cl has the same.
namespace gpubench::passes {

inline constexpr std::size_t packet_bytes = 16;

// In packets, counted on past the end of the buffer for slices past the last reader's.
GPUBENCH_HOST_AND_DEVICE inline std::size_t slice_start(std::size_t slice, std::size_t readers,
                                                        std::size_t packets) {
  // A warp's load then takes whole cache lines.
  constexpr std::size_t alignment = 32;
  return (slice / readers * packets) +
         (slice % readers * packets / readers / alignment * alignment);
}

// Calls `read(begin, end)` for each run of packets that this reader has.
template <class Read>
GPUBENCH_HOST_AND_DEVICE void walk(std::size_t reader, std::size_t readers, std::size_t packets,
                                   std::size_t passes, const Read& read) {
  std::size_t begin = slice_start(reader, readers, packets);
  std::size_t end = slice_start(reader + passes, readers, packets);
  for (; end > packets; end -= packets) {
    read(begin, packets);
    begin = 0;
  }
  read(begin, end);
}

}  // namespace gpubench::passes
