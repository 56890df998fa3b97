gpubench_library(kernels_host FOLDER host TIMED SOURCES memory.cpp square.cpp)
gpubench_optimise_when_sanitized(host/memory.cpp host/square.cpp)
gpubench_library(kernels_common FOLDER common)

if(GPUBENCH_HAVE_CUDA)
  # The headers alone. A program links either the kernels below or the simulated node.
  gpubench_library(kernels_cuda_api FOLDER cuda)
  target_link_libraries(gpubench_kernels_cuda_api INTERFACE CUDA::toolkit gpubench_kernels_common)

  gpubench_library(kernels_cuda FOLDER cuda TIMED
    SOURCES bulk_copy.cu memory.cu patterns.cu square.cu
    PUBLIC CUDA::cudart_static gpubench_kernels_common)
  # CMake 3.25 cannot ask nvcc for C++20. The files compile faster side by side than as one.
  set_target_properties(gpubench_kernels_cuda PROPERTIES CUDA_STANDARD 17 UNITY_BUILD OFF)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    target_compile_options(gpubench_kernels_cuda PRIVATE
      -arch=$<IF:$<BOOL:${GPUBENCH_CUDA_NATIVE}>,native,all> -Wno-deprecated-gpu-targets)
  endif()
endif()
