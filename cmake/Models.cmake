# The back ends that another compiler may build: OpenMP, OpenACC and SYCL. Each is a shared library
# made by its own compiler, which the runner and the tests link like any other back end.

# Sets `result` to whether that compiler and those flags build the source into a shared library.
function(gpubench_model_compiles result compiler flags source)
  set(folder "${PROJECT_BINARY_DIR}/CMakeFiles/gpubench_probe")
  file(WRITE "${folder}/probe.cpp" "${source}\n")
  execute_process(COMMAND "${compiler}" ${flags} -O2 -fPIC -shared probe.cpp -o probe.so
    WORKING_DIRECTORY "${folder}" RESULT_VARIABLE status OUTPUT_VARIABLE log ERROR_VARIABLE log)
  file(WRITE "${folder}/${result}.log" "${status}\n${log}")
  if(status EQUAL 0)
    set(${result} ON PARENT_SCOPE)
  else()
    set(${result} OFF PARENT_SCOPE)
  endif()
endfunction()

set(GPUBENCH_OFFLOAD_ARCH sm_75 CACHE STRING "The oldest GPU that GCC's offloaded code runs on")
set(gcc_offload_flags
  -foffload=nvptx-none -foffload-options=nvptx-none=-misa=${GPUBENCH_OFFLOAD_ARCH})
if(GPUBENCH_OFFLOAD AND (GPUBENCH_OPENMP OR GPUBENCH_OPENACC))
  gpubench_model_compiles(offload_found "${CMAKE_CXX_COMPILER}" "-fopenmp;${gcc_offload_flags}"
    "void probe(int* out) {\n#pragma omp target is_device_ptr(out)\n*out = 1;\n}")
  # Debian's GCC passes over an offload compiler that is not installed.
  if(offload_found)
    file(STRINGS "${PROJECT_BINARY_DIR}/CMakeFiles/gpubench_probe/probe.so" offload_found
      REGEX "^[.]target " LIMIT_COUNT 1)
  endif()
endif()
gpubench_settle_part(OFFLOAD offload_found
  "install GCC's offloading (gcc-offload-nvptx, libgomp-plugin-nvptx1)")

# Sets GPUBENCH_HAVE_<part>, and <part>_compiler, <part>_flags and <part>_offloads. Unasked, a model
# is built only if it can reach a GPU.
macro(gpubench_find_directive_model part gcc_flag header)
  set(GPUBENCH_${part}_COMPILER "" CACHE STRING "The compiler of the ${part} runner, if another")
  set(GPUBENCH_${part}_FLAGS "" CACHE STRING "Its flags for ${part} and the GPU, if not GCC's")
  set(${part}_compiler "${CMAKE_CXX_COMPILER}")
  if(GPUBENCH_${part}_COMPILER)
    set(${part}_compiler "${GPUBENCH_${part}_COMPILER}")
  endif()
  set(${part}_offloads 1)
  if(GPUBENCH_${part}_FLAGS)
    separate_arguments(${part}_flags UNIX_COMMAND "${GPUBENCH_${part}_FLAGS}")
  elseif(GPUBENCH_HAVE_OFFLOAD OR GPUBENCH_${part}_COMPILER)
    set(${part}_flags ${gcc_flag} ${gcc_offload_flags})
  else()
    set(${part}_flags ${gcc_flag})
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      list(APPEND ${part}_flags -foffload=disable)
    endif()
    set(${part}_offloads 0)
  endif()
  if(GPUBENCH_${part} AND (${part}_offloads OR NOT GPUBENCH_${part} STREQUAL "AUTO"))
    gpubench_model_compiles(${part}_found "${${part}_compiler}" "${${part}_flags}"
      "#include <${header}>")
  endif()
  if(GPUBENCH_${part} AND GPUBENCH_${part}_COMPILER AND NOT ${part}_found)
    file(READ "${PROJECT_BINARY_DIR}/CMakeFiles/gpubench_probe/${part}_found.log" log)
    message(FATAL_ERROR "GPUBENCH_${part}_COMPILER does not work with GPUBENCH_${part}_FLAGS: ${log}")
  endif()
  gpubench_settle_part(${part} ${part}_found "install GCC's offloading (gcc-offload-nvptx), or \
set GPUBENCH_${part}_COMPILER and GPUBENCH_${part}_FLAGS; with GCC alone, -DGPUBENCH_${part}=ON \
builds it for the CPU")
endmacro()

gpubench_find_directive_model(OPENMP -fopenmp omp.h)
gpubench_find_directive_model(OPENACC -fopenacc openacc.h)

set(GPUBENCH_SYCL_FLAGS -fsycl CACHE STRING "The SYCL compiler's flags for SYCL and the GPU")
if(GPUBENCH_SYCL)
  find_program(GPUBENCH_SYCL_COMPILER icpx DOC "The compiler of the SYCL runner")
  set(SYCL_compiler "${GPUBENCH_SYCL_COMPILER}")
  separate_arguments(SYCL_flags UNIX_COMMAND "${GPUBENCH_SYCL_FLAGS}")
  # By default a range is cut to 32 bits.
  list(APPEND SYCL_flags -fno-sycl-id-queries-fit-in-int)
  set(SYCL_offloads 1)
  if(SYCL_compiler)
    gpubench_model_compiles(SYCL_found "${SYCL_compiler}" "${SYCL_flags}"
      "#if !__has_include(<sycl/sycl.hpp>)\n#error\n#endif")
  endif()
endif()
gpubench_settle_part(SYCL SYCL_found
  "put icpx on PATH (oneAPI, or conda-forge's dpcpp_linux-64), or set GPUBENCH_SYCL_COMPILER")

# The folder of a compiler's own libraries, or nothing for the system's.
function(gpubench_runtime_folder result compiler)
  find_program(found_compiler "${compiler}" NO_CACHE REQUIRED)
  file(REAL_PATH "${found_compiler}" real_compiler)
  cmake_path(GET real_compiler PARENT_PATH bin)
  cmake_path(GET bin PARENT_PATH prefix)
  set(${result} "" PARENT_SCOPE)
  if(NOT prefix STREQUAL "/usr")
    set(${result} "${prefix}/lib" PARENT_SCOPE)
  endif()
endfunction()

# gpubench_portable_model(<api>): the target gpubench_backend_<api>, from the folders of that name in
# src/backends and kernels, and its runner.
function(gpubench_portable_model api)
  string(TOUPPER ${api} part)
  set(library "${GPUBENCH_RUNNER_DIR}/libgpubench-${api}.so")
  if(NOT GPUBENCH_HAVE_${part})
    file(REMOVE "${library}" "${GPUBENCH_RUNNER_DIR}/gpubench-runner-${api}")
    return()
  endif()
  set(command "${${part}_compiler}" ${${part}_flags} -O3 -fPIC)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
    "${PROJECT_SOURCE_DIR}/src/backends/${api}/*.cpp" "${PROJECT_SOURCE_DIR}/kernels/${api}/*.cpp")
  # Only GCC's own flags say which GPUs the code is for.
  set(architecture 0)
  if(${part}_flags MATCHES "-misa=sm_([0-9]+)")
    set(architecture ${CMAKE_MATCH_1})
  endif()
  set(objects)
  foreach(source IN LISTS sources)
    string(MAKE_C_IDENTIFIER "${source}" name)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.o")
    add_custom_command(OUTPUT "${object}"
      COMMAND ${command} -std=c++20 -Wall $<$<BOOL:${GPUBENCH_WERROR}>:-Werror>
        -DGPUBENCH_OFFLOADS=$<IF:${${part}_offloads},true,false>
        -DGPUBENCH_OFFLOAD_ARCHITECTURE=${architecture}
        "-I${PROJECT_SOURCE_DIR}/src" "-I${PROJECT_SOURCE_DIR}" -MD -MF "${object}.d"
        -c "${PROJECT_SOURCE_DIR}/${source}" -o "${object}"
      DEPENDS "${PROJECT_SOURCE_DIR}/${source}" DEPFILE "${object}.d"
      COMMENT "Building ${source}" COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects "${object}")
  endforeach()

  # GCC's table of offloaded functions is not position-independent.
  if(${part}_flags MATCHES "-foffload=nvptx")
    list(APPEND command -Wl,-z,notext)
  endif()
  gpubench_runtime_folder(runtime "${${part}_compiler}")
  set(runtime_path $<$<BOOL:${runtime}>:-Wl,-rpath,${runtime}>)
  file(MAKE_DIRECTORY "${GPUBENCH_RUNNER_DIR}")
  add_custom_command(OUTPUT "${library}"
    COMMAND ${command} -shared ${objects} -Wl,-soname,libgpubench-${api}.so ${runtime_path}
      -o "${library}"
    DEPENDS ${objects} COMMENT "Linking libgpubench-${api}.so" COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(gpubench_build_${api} DEPENDS "${library}")

  # It takes the rest of gpubench from the program, which in turn must load that compiler's C++
  # library, as it may be the newer.
  add_library(gpubench_backend_${api} INTERFACE)
  add_dependencies(gpubench_backend_${api} gpubench_build_${api})
  target_link_libraries(gpubench_backend_${api} INTERFACE "${library}" gpubench_backend_pointers)
  target_link_options(gpubench_backend_${api} INTERFACE
    LINKER:--allow-shlib-undefined ${runtime_path})
  if(runtime)
    set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME toolchain)
  endif()
  gpubench_runner(${api})
  set_target_properties(gpubench-runner-${api} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  install(FILES "${library}" DESTINATION libexec/gpubench)
endfunction()
