#pragma once

#include <sycl/sycl.hpp>

#include "device/device.hpp"

namespace gpubench {

// Of the last level; null if it is not known.
std::optional<std::uint64_t> cache_bytes_of(const sycl::device& device);

std::unique_ptr<Device> open_sycl_device(const sycl::device& device);

}  // namespace gpubench
