# The settings of a build that needs only glibc, for cmake -C. TOOLS in the environment is the
# prefix that was made from environment.yml.
set(tools "$ENV{TOOLS}")
set(GPUBENCH_CONDA_PREFIX "${tools}" CACHE PATH "")
set(CMAKE_CXX_COMPILER "${tools}/bin/x86_64-conda-linux-gnu-g++" CACHE FILEPATH "")
set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}" CACHE FILEPATH "")
set(CMAKE_CUDA_COMPILER "${tools}/bin/nvcc" CACHE FILEPATH "")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH OFF CACHE BOOL "")
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "")

# Nothing may come from this machine, whose own CUDA runtime would link, and not fit the headers.
set(CMAKE_FIND_ROOT_PATH
  "${tools};${tools}/targets/x86_64-linux;${tools}/x86_64-conda-linux-gnu/sysroot" CACHE STRING "")
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY CACHE STRING "")
endforeach()

set(link_flags "-pthread -static-libstdc++ -static-libgcc -Wl,--as-needed")
set(CMAKE_EXE_LINKER_FLAGS "${link_flags}" CACHE STRING "")
set(CMAKE_SHARED_LINKER_FLAGS "${link_flags}" CACHE STRING "")

foreach(part CUDA OPENCL HWLOC)
  set(GPUBENCH_${part} ON CACHE STRING "")
endforeach()
set(GPUBENCH_FETCH OFF CACHE BOOL "")
