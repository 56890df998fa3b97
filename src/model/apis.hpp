#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.hpp"

namespace gpubench {

// A back end as the front end knows it: a name, and a runner that may or may not be installed.
struct Api {
  std::string_view name;
  bool reaches_gpus;
  bool reaches_cpus;
  // False for the portable models: OpenMP, OpenACC and SYCL. Their figures tell of a compiler as
  // much as of the card, so a run uses them only if it selects them.
  bool is_native;
  std::string_view how_to_build;
};

inline constexpr std::array<Api, 6> apis{{
    {"cuda", true, false, true, "install the CUDA Toolkit, put nvcc on PATH and build again"},
    {"opencl", true, true, true,
     "install ocl-icd-opencl-dev and opencl-clhpp-headers and build again"},
    {"host", false, true, true, "build gpubench again, and keep its bin and libexec side by side"},
    {"openmp", true, true, false,
     "install gcc-offload-nvptx and build again, or build with -DGPUBENCH_OPENMP=ON for the CPU"},
    {"openacc", true, true, false,
     "install gcc-offload-nvptx and build again, or build with -DGPUBENCH_OPENACC=ON for the CPU"},
    {"sycl", true, true, false,
     "put icpx on PATH (oneAPI, or conda-forge's dpcpp_linux-64) and build again"},
}};

// The shipped spec that compares them all. Specs that run as one have their names joined by "+".
inline bool includes_models_spec(std::string_view spec_name) {
  return contains(split(spec_name, '+'), "models");
}

// False too for a back end that only a later release has.
constexpr bool is_portable_model(std::string_view backend) {
  return std::ranges::any_of(apis,
                             [&](const Api& api) { return api.name == backend && !api.is_native; });
}

}  // namespace gpubench
