# Data runs one way: spec -> dispatch -> runner -> report -> analysis -> cli.

gpubench_library(core FOLDER core
  SOURCES axes.cpp benchmarks.cpp case.cpp descriptor.cpp discovery.cpp protocol.cpp result.cpp
    size.cpp statistics.cpp text.cpp version.cpp
  PUBLIC fmt::fmt-header-only nlohmann_json::nlohmann_json)
set_source_files_properties(core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUBENCH_VERSION="${PROJECT_VERSION}")

gpubench_library(machine FOLDER machine
  SOURCES host.cpp installation.cpp memory.cpp pci.cpp system_files.cpp
  PUBLIC gpubench_core)

# The front end, which links no accelerator runtime.

gpubench_library(spec FOLDER spec
  SOURCES json_document.cpp locate.cpp overrides.cpp read.cpp selector.cpp size_list.cpp spec.cpp
    text_file.cpp write.cpp
  PUBLIC gpubench_core)

gpubench_library(dispatch FOLDER dispatch
  SOURCES estimate.cpp gpu_census.cpp inventory.cpp plan.cpp rounds.cpp runner_client.cpp
    runner_process.cpp signal_watch.cpp
  PUBLIC gpubench_machine gpubench_spec)

gpubench_library(report FOLDER report
  SOURCES csv.cpp json.cpp markdown.cpp report_file.cpp summary.cpp table.cpp
  PUBLIC gpubench_machine)

gpubench_library(analysis FOLDER analysis SOURCES verdict.cpp PUBLIC gpubench_core)

gpubench_library(cli FOLDER cli
  SOURCES command_line.cpp console.cpp dry_run.cpp list.cpp run.cpp run_monitor.cpp run_request.cpp
  PUBLIC gpubench_analysis gpubench_dispatch gpubench_report
  PRIVATE CLI11::CLI11)

add_executable(gpubench cli/main.cpp)
target_link_libraries(gpubench PRIVATE gpubench_cli)
set_target_properties(gpubench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${GPUBENCH_BIN_DIR}")

# The runners.

gpubench_library(device FOLDER device
  SOURCES pageable_buffer.cpp thread_pool.cpp
  PUBLIC gpubench_core Threads::Threads)

gpubench_library(measure FOLDER measure
  SOURCES checker.cpp harness.cpp memory_check.cpp pattern.cpp sampling.cpp workloads.cpp
  PUBLIC gpubench_device)

gpubench_library(runner FOLDER runner
  SOURCES serve.cpp
  PUBLIC gpubench_device
  PRIVATE gpubench_machine gpubench_measure)

gpubench_library(backend_host FOLDER backends/host
  SOURCES backend.cpp device.cpp
  PUBLIC gpubench_device
  PRIVATE gpubench_kernels_host gpubench_machine)
gpubench_runner(host)

if(GPUBENCH_HAVE_CUDA)
  gpubench_library(backend_cuda FOLDER backends/cuda
    SOURCES backend.cpp device.cpp diagnosis.cpp status.cpp
    PUBLIC gpubench_device
    PRIVATE gpubench_kernels_cuda gpubench_machine)
  gpubench_runner(cuda)
else()
  file(REMOVE "${GPUBENCH_RUNNER_DIR}/gpubench-runner-cuda")
endif()

if(GPUBENCH_HAVE_OPENCL)
  gpubench_library(backend_opencl FOLDER backends/opencl
    SOURCES api.cpp backend.cpp device.cpp diagnosis.cpp square_kernels.cpp
    PUBLIC gpubench_device gpubench_machine
    PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
  target_include_directories(gpubench_backend_opencl SYSTEM PRIVATE "${GPUBENCH_OPENCL_HPP_DIR}")
  target_compile_definitions(gpubench_backend_opencl PRIVATE
    CL_HPP_TARGET_OPENCL_VERSION=120 CL_HPP_MINIMUM_OPENCL_VERSION=120)
  gpubench_embed(gpubench_backend_opencl "${PROJECT_SOURCE_DIR}/kernels/opencl/square.cl"
    square_source)
  gpubench_runner(opencl)
else()
  file(REMOVE "${GPUBENCH_RUNNER_DIR}/gpubench-runner-opencl")
endif()
