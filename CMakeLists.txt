cmake_minimum_required(VERSION 3.22)
project(gpubench VERSION 0.1.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The library that users link is made of the same static libraries as the runners.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a file's compile time goes on headers, which a target then reads only once.
option(CMAKE_UNITY_BUILD "Compile each target as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
# Without root, hwloc, OpenCL or MPI lie where the dynamic linker does not look.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

option(GPUBENCH_CUDA_NATIVE "Compile CUDA kernels for this machine's GPUs alone" OFF)
option(GPUBENCH_WERROR "Treat compiler warnings as errors" OFF)
option(GPUBENCH_FUZZ "Build the libFuzzer targets, with Clang" OFF)
set(GPUBENCH_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(Dependencies)
include(Targets)
include(Models)

add_subdirectory(kernels)
add_subdirectory(src)
add_subdirectory(packaging)
if(GPUBENCH_HAVE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
