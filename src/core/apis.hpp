#pragma once

#include <array>
#include <string_view>

namespace gpubench {

// A back end as the front end knows it: a name, and a runner that may or may not be installed.
struct Api {
  std::string_view name;
  bool reaches_gpus;
  bool reaches_cpus;
  // Whether a run without a device selector uses it.
  bool is_default;
  std::string_view how_to_build;
};

inline constexpr std::string_view no_such_runner_yet =
    "this version of gpubench has none; use cuda, opencl or host";

inline constexpr std::array<Api, 6> apis{{
    {"cuda", true, false, true, "install the CUDA Toolkit, put nvcc on PATH and build again"},
    {"opencl", true, true, true,
     "install ocl-icd-opencl-dev and opencl-clhpp-headers and build again"},
    {"host", false, true, true, "build gpubench again, and keep its bin and libexec side by side"},
    {"openmp", true, true, false, no_such_runner_yet},
    {"openacc", true, true, false, no_such_runner_yet},
    {"sycl", true, true, false, no_such_runner_yet},
}};

}  // namespace gpubench
