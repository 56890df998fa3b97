#include "backends/opencl/diagnosis.hpp"

#include <dlfcn.h>

namespace gpubench::opencl {

std::vector<Problem> diagnose(const LoaderState& state) {
  if (state.nvidia_library_loads && !state.has_nvidia_platform) {
    if (state.nvidia_is_registered) {
      return {{.code = "no_device",
               .cause = "NVIDIA's OpenCL library is registered, but offers no platform",
               .remedy = "check nvidia-smi and CUDA_VISIBLE_DEVICES"}};
    }
    return {{.code = "icd_not_registered",
             .cause = "NVIDIA's OpenCL library is present but not registered",
             .remedy = "write the line libnvidia-opencl.so.1 to /etc/OpenCL/vendors/nvidia.icd"}};
  }
  if (state.devices > 0) {
    return {};
  }
  return {{.code = state.platforms == 0 ? "no_platform" : "no_device",
           .cause = state.platforms == 0 ? "no OpenCL platform is installed"
                                         : "no OpenCL platform has a device",
           .remedy = "install the GPU's OpenCL driver (nvidia-opencl-icd, rocm-opencl-icd or "
                     "intel-opencl-icd), or pocl-opencl-icd for the CPU"}};
}

bool nvidia_is_registered(const SystemFiles& files) {
  namespace fs = std::filesystem;
  std::string libraries = environment_variable("OCL_ICD_FILENAMES").value_or("");
  // The ocl-icd loader also takes a single vendor file or library in OCL_ICD_VENDORS.
  const fs::path vendors = environment_variable("OCL_ICD_VENDORS").value_or("/etc/OpenCL/vendors");
  libraries += vendors.string() + files.read(vendors).value_or("");
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(files.resolve(vendors), absent)) {
    if (entry.path().extension() == ".icd") {
      libraries += files.read(vendors / entry.path().filename()).value_or("");
    }
  }
  return libraries.find("libnvidia-opencl") != std::string::npos;
}

bool nvidia_library_loads() {
  // Left loaded: drivers register exit handlers, and do not expect to be unloaded.
  return dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_LOCAL) != nullptr;
}

}  // namespace gpubench::opencl
