include(GoogleTest)

# Small units, so that editing one test does not compile all the others. Whole targets build sooner.
set(GPUBENCH_TEST_FILES_PER_UNIT 8 CACHE STRING "Test files that are compiled as one; 0 is all")
set(CMAKE_UNITY_BUILD_BATCH_SIZE ${GPUBENCH_TEST_FILES_PER_UNIT})

gpubench_library(test_support FOLDER support
  SOURCES reports.cpp scratch_folder.cpp
  PUBLIC gpubench_report GTest::gmock)
target_compile_definitions(gpubench_test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising test code only slows the build.
target_compile_options(gpubench_test_support PUBLIC -O0 ${GPUBENCH_LIGHT_SANITIZING})

# Apart, since it needs the runners' side.
add_library(gpubench_faulty_device STATIC support/faulty_device.cpp support/tampered_backend.cpp)
target_link_libraries(gpubench_faulty_device PUBLIC gpubench_device gpubench_test_support)

# gpubench_tests(<name> SOURCES <file>... LIBRARIES <target>...)
function(gpubench_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_tests ${arg_SOURCES})
  target_link_libraries(${name}_tests PRIVATE
    gpubench_test_support GTest::gtest_main ${arg_LIBRARIES})
  # Beside another test, OpenMP's spinning threads would keep each other from the CPU.
  gtest_discover_tests(${name}_tests TEST_PREFIX "${name}." DISCOVERY_MODE PRE_TEST
    NO_PRETTY_VALUES PROPERTIES TIMEOUT 300 ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

gpubench_tests(unit
  SOURCES
    analysis/cache_levels_test.cpp analysis/piece_study_test.cpp
    analysis/change_test.cpp analysis/check_facts_test.cpp analysis/check_figures_test.cpp
    analysis/comparison_test.cpp analysis/findings_test.cpp
    analysis/fleet_hosts_test.cpp
    analysis/fleet_test.cpp analysis/history_test.cpp analysis/links_test.cpp analysis/network_test.cpp
    analysis/offload_test.cpp analysis/real_noise_test.cpp analysis/runs_test.cpp analysis/soak_test.cpp
    model/sweep_test.cpp analysis/verdict_test.cpp
    compat/bandwidth_test_flags_test.cpp compat/bandwidth_test_log_test.cpp
    compat/hosts_test.cpp compat/nccl_tests_test.cpp compat/p2p_sample_test.cpp
    compat/import_test.cpp compat/nvbandwidth_test.cpp
    model/card_test.cpp model/case_test.cpp model/code_test.cpp
    base/descriptor_test.cpp model/limits_test.cpp model/protocol_test.cpp
    base/size_test.cpp base/text_file_test.cpp
    dispatch/unreached_gpus_test.cpp dispatch/plan_test.cpp
    machine/card_probe_test.cpp machine/cpus_test.cpp machine/machine_test.cpp
    machine/nvml_api_test.cpp
    measure/harness_test.cpp measure/overlap_test.cpp measure/pattern_test.cpp
    measure/reuse_test.cpp measure/sampling_test.cpp measure/slots_test.cpp
    backends/thread_choice_test.cpp measure/starvation_test.cpp
    mpi/host_view_test.cpp
    model/run_log_test.cpp
    output/check_test.cpp output/formats_test.cpp output/html_test.cpp
    report/base_names_test.cpp report/folder_test.cpp report/read_test.cpp
    report/report_file_test.cpp
    runner/real_host_test.cpp
    spec/combinations_test.cpp spec/overrides_test.cpp spec/read_test.cpp spec/selector_test.cpp
  LIBRARIES gpubench_backend_host gpubench_compat gpubench_faulty_device gpubench_mpi
    gpubench_runner)

find_path(GPUBENCH_NVML_INCLUDE_DIR nvml.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(GPUBENCH_NVML_INCLUDE_DIR)
  target_include_directories(unit_tests SYSTEM PRIVATE "${GPUBENCH_NVML_INCLUDE_DIR}")
endif()

# Apart, so that a build under ThreadSanitizer needs little else.
gpubench_tests(threads
  SOURCES device/staging_test.cpp device/thread_pool_test.cpp library/shared_staging_test.cpp
  LIBRARIES gpubench_backend_host gpubench_shared_staging)

gpubench_tests(property
  SOURCES property/compare_test.cpp property/report_test.cpp property/size_test.cpp
    property/spec_test.cpp
  LIBRARIES gpubench_analysis gpubench_spec)

add_subdirectory(fuzz)

add_dependencies(unit_tests gpubench-runner-host)
target_compile_definitions(unit_tests PRIVATE RUNNER_DIR="${GPUBENCH_RUNNER_DIR}")

# One suite for every back end, run on each kind of device that it can have.
add_library(conformance OBJECT backends/device_test.cpp backends/large_buffers_test.cpp
  backends/loading_test.cpp backends/measuring_test.cpp backends/proving_test.cpp)
target_link_libraries(conformance PUBLIC gpubench_faulty_device gpubench_runner)
function(gpubench_conformance api kinds)
  gpubench_tests(${api} SOURCES backends/api_under_test.cpp ${ARGN}
    LIBRARIES conformance gpubench_backend_${api})
  target_compile_definitions(${api}_tests PRIVATE API_NAME="${api}" DEVICE_KINDS="${kinds}")
endfunction()

gpubench_conformance(host cpu)
if(GPUBENCH_HAVE_OPENCL)
  gpubench_conformance(opencl cpu,gpu backends/opencl_diagnosis_test.cpp
    backends/opencl_queue_test.cpp)
endif()
if(GPUBENCH_HAVE_CUDA)
  add_library(cuda_rules OBJECT backends/cuda_rules_test.cpp)
  target_include_directories(cuda_rules PRIVATE "${PROJECT_SOURCE_DIR}/src/library/include")
  target_link_libraries(cuda_rules PUBLIC gpubench_kernels_cuda_api gpubench_test_support)
  gpubench_conformance(cuda gpu backends/cuda_diagnosis_test.cpp backends/nccl_test.cpp)
  target_link_libraries(cuda_tests PRIVATE cuda_rules gpubench_kernels_cuda)
  add_executable(offload_jobs backends/offload_jobs.cu)
  target_link_libraries(offload_jobs PRIVATE CUDA::cudart_static Threads::Threads)
  set_target_properties(offload_jobs PROPERTIES CUDA_STANDARD 17 UNITY_BUILD OFF)
  add_executable(bare_pieces backends/bare_pieces.cpp)
  target_link_libraries(bare_pieces PRIVATE CUDA::cudart_static gpubench_base)
endif()
foreach(api openmp openacc sycl)
  if(TARGET gpubench_backend_${api})
    gpubench_conformance(${api} cpu,gpu)
  endif()
endforeach()

if(GPUBENCH_HAVE_CUDA)
  add_subdirectory(library)
endif()

add_executable(fake_runner fake_runner/main.cpp)
target_link_libraries(fake_runner PRIVATE
  gpubench_backend_host gpubench_faulty_device gpubench_measure)

add_library(sandbox OBJECT cli/sandbox.cpp)
target_link_libraries(sandbox PUBLIC gpubench_test_support)
target_compile_definitions(sandbox PUBLIC
  GPUBENCH_PATH="$<TARGET_FILE:gpubench_program>" FAKE_RUNNER_PATH="$<TARGET_FILE:fake_runner>")

if(GPUBENCH_HAVE_CUDA)
  gpubench_tests(simulated
    SOURCES simulated/check_test.cpp simulated/faults_test.cpp
      simulated/machines_test.cpp simulated/network_test.cpp simulated/peer_access_test.cpp
      simulated/probe_test.cpp simulated/soak_test.cpp
    LIBRARIES cuda_rules gpubench_backend_cuda sandbox simulated_cuda)
  add_dependencies(simulated_tests simulate)
  target_compile_definitions(simulated_tests PRIVATE SIMULATE_PATH="$<TARGET_FILE:simulate>"
    HAS_MPI=$<BOOL:${GPUBENCH_HAVE_MPI}>)
endif()

gpubench_tests(cli
  SOURCES cli/bad_day_test.cpp cli/bad_input_test.cpp cli/check_examples_test.cpp
    cli/check_surroundings_test.cpp cli/check_test.cpp cli/faults_test.cpp cli/frozen_test.cpp
    cli/gates_test.cpp cli/history_test.cpp cli/later_release_test.cpp cli/limits_test.cpp
    cli/list_test.cpp cli/import_test.cpp cli/migrating_test.cpp
    cli/models_test.cpp cli/ordinary_files_test.cpp cli/output_file_test.cpp
    cli/real_runners_test.cpp cli/run_test.cpp cli/several_devices_test.cpp
    cli/show_test.cpp cli/side_by_side_test.cpp cli/soak_test.cpp cli/starved_test.cpp
    cli/machines_test.cpp cli/repeat_test.cpp cli/sharing_test.cpp
    cli/wrong_pass_test.cpp mpi/ranks_test.cpp
  LIBRARIES sandbox)
add_dependencies(cli_tests fake_runner gpubench)
if(GPUBENCH_SANITIZE MATCHES "address")
  # They only start the programs and read what those print.
  target_compile_options(cli_tests PRIVATE -fno-sanitize=all)
  target_compile_definitions(cli_tests PRIVATE PROGRAMS_HAVE_ASAN)
endif()
target_compile_definitions(cli_tests PRIVATE
  REFERENCE_REPORT="${PROJECT_SOURCE_DIR}/results/reference/h100.json")

# Debian and Ubuntu can have MPICH beside Open MPI, and then both are tested.
if(GPUBENCH_HAVE_MPI)
  set(mpi_launches "${MPIEXEC_EXECUTABLE},$<TARGET_FILE:gpubench-mpi>")
  add_dependencies(cli_tests gpubench-mpi)
  find_program(GPUBENCH_MPICH_LAUNCHER mpiexec.mpich)
  find_package(PkgConfig QUIET)
  if(GPUBENCH_MPICH_LAUNCHER AND PkgConfig_FOUND AND NOT MPI_CXX_LIBRARIES MATCHES "mpich")
    pkg_check_modules(MPICH QUIET IMPORTED_TARGET mpich)
  endif()
  if(TARGET PkgConfig::MPICH)
    gpubench_mpi_program(gpubench-mpi.mpich PkgConfig::MPICH)
    target_compile_definitions(gpubench-mpi.mpich PRIVATE MPICH_SKIP_MPICXX)
    string(APPEND mpi_launches "|${GPUBENCH_MPICH_LAUNCHER},$<TARGET_FILE:gpubench-mpi.mpich>")
    add_dependencies(cli_tests gpubench-mpi.mpich)
  endif()
endif()
target_compile_definitions(cli_tests PRIVATE "MPI_LAUNCHES=\"${mpi_launches}\"")

function(gpubench_python_test name modules)
  add_test(NAME python.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/python/run" "${modules}"
    "${CMAKE_CURRENT_SOURCE_DIR}/python/${name}_test.py")
  set_tests_properties(python.${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT "GPUBENCH=$<TARGET_FILE:gpubench_program>")
endfunction()

gpubench_python_test(schema jsonschema)
gpubench_python_test(surface json)
gpubench_python_test(dashboards json)
if(GPUBENCH_HAVE_CUDA)
  set_property(TEST python.surface APPEND PROPERTY
    ENVIRONMENT "GPUBENCH_LIBRARY=$<TARGET_FILE:gpubench_c>")
endif()

# These are about the manual and the Python code, so sanitizers would only slow them.
if(NOT GPUBENCH_SANITIZE)
  gpubench_python_test(module pandas)
  gpubench_python_test(plot "pandas, matplotlib")
  gpubench_python_test(workflow json)
  gpubench_python_test(links json)
  gpubench_python_test(guides json)
  if(GPUBENCH_HAVE_CUDA)
    set_property(TEST python.guides APPEND PROPERTY
      ENVIRONMENT "GPUBENCH_SIMULATE=$<TARGET_FILE:simulate>")
  endif()
endif()

# A sanitized library would need a sanitized user.
if(NOT GPUBENCH_SANITIZE)
  set(install_checks program manual packages)
  if(GPUBENCH_HAVE_CUDA)
    list(APPEND install_checks cuda_example gather_example host_compilers)
  endif()
  if(GPUBENCH_HAVE_FORTRAN)
    list(APPEND install_checks fortran_example)
  endif()
  foreach(check IN LISTS install_checks)
    add_test(NAME install.${check}
      COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install/run" ${check} "${PROJECT_BINARY_DIR}")
    set_tests_properties(install.${check} PROPERTIES
      SKIP_RETURN_CODE 77 TIMEOUT 300 RESOURCE_LOCK install_manifest
      ENVIRONMENT "CUDACXX=${CMAKE_CUDA_COMPILER};CUDAToolkit_ROOT=${CUDAToolkit_BIN_DIR}/..")
  endforeach()
endif()
