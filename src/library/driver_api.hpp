#pragma once

#include <cuda.h>

#include <string_view>

namespace gpubench::library {

// The calls that CUDA's runtime lacks. They are looked up at run time, so that a program which
// links the library starts on a host without a driver.
struct DriverApi {
  decltype(&cuCtxGetCurrent) get_context;
  decltype(&cuCtxSetCurrent) set_context;
  decltype(&cuCtxGetDevice) get_device;
  decltype(&cuPointerGetAttributes) get_attributes;
  decltype(&cuMemGetAddressRange) get_address_range;
  decltype(&cuMemRetainAllocationHandle) retain_handle;
  decltype(&cuMemRelease) release_handle;
};

// Starts CUDA, without making a context. Throws ApiError if it cannot start.
const DriverApi& driver_api();

// Throws as cuda::check does.
void check_driver(CUresult status, std::string_view attempt);

}  // namespace gpubench::library
