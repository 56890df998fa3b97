#pragma once

#include <sycl/sycl.hpp>

#include "kernels/common/launches.hpp"

namespace gpubench::sycl_kernels {

// What the shape of a tuned kernel depends on.
struct Hardware {
  bool is_cpu = false;
  std::size_t compute_units = 1;
  std::size_t largest_group = 1;
  std::uint64_t cache_bytes = 0;
};

// Submits the whole launch as one command, so that one event times it.
sycl::event submit(sycl::queue& queue, const launches::Launch& launch, const Hardware& hardware);

}  // namespace gpubench::sycl_kernels
