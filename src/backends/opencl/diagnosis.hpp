#pragma once

#include <vector>

#include "core/discovery.hpp"
#include "machine/system_files.hpp"

namespace gpubench::opencl {

struct LoaderState {
  std::size_t platforms = 0;
  std::size_t devices = 0;
  bool has_nvidia_platform = false;
  bool nvidia_library_loads = false;
  bool nvidia_is_registered = false;
};

// Why there is no device, or none of NVIDIA's although its library is installed.
std::vector<Problem> diagnose(const LoaderState& state);

// Whether a vendor file or the loader's environment names NVIDIA's library.
bool nvidia_is_registered(const SystemFiles& files);

bool nvidia_library_loads();

}  // namespace gpubench::opencl
