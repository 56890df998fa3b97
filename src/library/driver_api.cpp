#include "library/driver_api.hpp"

#include <string>

#include "backends/cuda/status.hpp"
#include "device/errors.hpp"
#include "machine/shared_library.hpp"

namespace gpubench::library {
namespace {

DriverApi load_driver_api() {
  int count = 0;
  cuda::check(cudaGetDeviceCount(&count), "starting CUDA");
  const SharedLibrary driver("libcuda.so.1");
  const auto load = [&]<class Function>(Function*& function, const char* name) {
    function = driver.find<Function>(name);
    if (function == nullptr) {
      throw DeviceError(std::string{"the driver lacks "} + name + "; update it",
                        cudaErrorCallRequiresNewerDriver);
    }
  };
  DriverApi api{};
  load(api.get_context, "cuCtxGetCurrent");
  load(api.set_context, "cuCtxSetCurrent");
  load(api.get_device, "cuCtxGetDevice");
  load(api.get_attributes, "cuPointerGetAttributes");
  load(api.get_address_range, "cuMemGetAddressRange_v2");
  load(api.retain_handle, "cuMemRetainAllocationHandle");
  load(api.release_handle, "cuMemRelease");
  return api;
}

}  // namespace

const DriverApi& driver_api() {
  static const DriverApi api = load_driver_api();
  return api;
}

// Since CUDA 10.1, an error has the same number in the driver and in the runtime.
void check_driver(CUresult status, std::string_view attempt) {
  cuda::check(static_cast<cudaError_t>(status), attempt);
}

}  // namespace gpubench::library
