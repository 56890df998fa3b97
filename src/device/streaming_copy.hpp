#pragma once

#include <cstddef>
#include <span>

namespace gpubench {

// memcpy, with stores that bypass the cache where the processor has them. The C library uses those
// only for blocks much larger than a chunk.
void streaming_copy(std::span<std::byte> to, std::span<const std::byte> from);

}  // namespace gpubench
