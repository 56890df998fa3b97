#include "library/allocation.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <stdexcept>

namespace gpubench::library {
namespace {

template <std::size_t Count>
void read_attributes(CUdeviceptr address, std::array<CUpointer_attribute, Count> attributes,
                     std::array<void*, Count> values) {
  check_driver(driver_api().get_attributes(Count, attributes.data(), values.data(), address),
               "asking where the memory lies");
}

// The bytes from `address` to the end of its allocation or mapping; 0 if there is none.
std::size_t bytes_left_at(CUdeviceptr address) {
  CUdeviceptr base = 0;
  std::size_t size = 0;
  const CUresult status = driver_api().get_address_range(&base, &size, address);
  if (status == CUDA_ERROR_NOT_FOUND) {
    return 0;
  }
  check_driver(status, "asking for the size of the allocation");
  return base + size - address;
}

// Only memory from cuMemMap has a handle.
bool is_a_mapping(CUdeviceptr address) {
  CUmemGenericAllocationHandle handle{};
  if (driver_api().retain_handle(&handle, std::bit_cast<void*>(address)) != CUDA_SUCCESS) {
    return false;
  }
  check_driver(driver_api().release_handle(handle), "asking how the memory is mapped");
  return true;
}

bool is_read_only(CUdeviceptr address) {
  unsigned flags = 0;
  read_attributes<1>(address, {CU_POINTER_ATTRIBUTE_ACCESS_FLAGS}, {&flags});
  return flags == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
}

}  // namespace

Location location_of(const void* pointer) {
  Location location;
  unsigned type = 0;
  unsigned is_managed = 0;
  read_attributes<4>(
      std::bit_cast<CUdeviceptr>(pointer),
      {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
       CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_CONTEXT},
      {&type, &is_managed, &location.ordinal, static_cast<void*>(&location.context)});
  if (is_managed != 0) {
    location.type = cudaMemoryTypeManaged;
  } else if (type == CU_MEMORYTYPE_DEVICE) {
    location.type = cudaMemoryTypeDevice;
  } else if (type == CU_MEMORYTYPE_HOST) {
    location.type = cudaMemoryTypeHost;
  }
  return location;
}

// Looking at the last byte is not enough: allocations lie end to end, so it may be the next one's.
void require_whole_range(std::span<const std::byte> range, Access access,
                         std::string_view attempt) {
  const auto first = std::bit_cast<CUdeviceptr>(range.data());
  for (std::size_t usable = 0; usable < range.size();) {
    const CUdeviceptr next = first + usable;
    const bool may_go_on = usable == 0 || (is_a_mapping(first) && is_a_mapping(next));
    const std::size_t more = may_go_on ? bytes_left_at(next) : 0;
    if (more == 0) {
      throw std::invalid_argument(fmt::format(
          "{}: more elements were given than the GPU's memory holds: {} bytes, where {} "
          "are allocated from that address",
          attempt, range.size(), usable));
    }
    if (access == Access::write && is_read_only(next)) {
      throw std::invalid_argument(
          fmt::format("{}: the GPU may only read that memory; see cuMemSetAccess", attempt));
    }
    usable += more;
  }
}

}  // namespace gpubench::library
