#pragma once

#include "device/device.hpp"

namespace gpubench {

// Ordinary memory, as malloc gives for a large block, but starting on a page and handed back to the
// system at once, so that one case's buffers never weigh on the next.
std::unique_ptr<HostBuffer> allocate_pages(std::size_t bytes);

// From the reserved pool of huge pages if it has enough, else as transparent ones, which Linux is
// free to refuse.
std::unique_ptr<HostBuffer> allocate_huge_pages(std::size_t bytes);

// Whether every page that has been touched is a huge one; null if Linux does not tell.
std::optional<bool> is_in_huge_pages(const HostBuffer& buffer);

}  // namespace gpubench
