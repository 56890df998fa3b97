#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "library/driver_api.hpp"

// What CUDA knows of the memory that a caller has passed.
namespace gpubench::library {

struct Location {
  // Memory that CUDA does not know is cudaMemoryTypeUnregistered.
  cudaMemoryType type = cudaMemoryTypeUnregistered;
  int ordinal = 0;
  // The context that allocated it. Memory from a pool or from cuMemMap belongs to none.
  CUcontext context = nullptr;
};

// Needs no current context.
Location location_of(const void* pointer);

enum class Access : std::uint8_t { read, write };

// Throws std::invalid_argument unless the current context may access every byte of the range, and
// all lie in one allocation. As for cudaMemcpy, adjoining mappings of cuMemMap count as one.
void require_whole_range(std::span<const std::byte> range, Access access, std::string_view attempt);

}  // namespace gpubench::library
