# Data runs one way: spec -> plan -> outcomes -> report -> judgement -> document -> text.

gpubench_library(base FOLDER base HOT
  SOURCES child_process.cpp compression.cpp descriptor.cpp json.cpp json_document.cpp
    parallel.cpp signal_watch.cpp size.cpp statistics.cpp text.cpp text_file.cpp time.cpp
  PUBLIC gpubench_fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE gpubench::utfcpp)

add_library(gpubench_fmt STATIC base/fmt.cpp)
target_link_libraries(gpubench_fmt PUBLIC gpubench::fmt)
gpubench_optimise_lightly(gpubench_fmt)

gpubench_library(model FOLDER model HOT
  SOURCES axes.cpp benchmarks.cpp card.cpp case.cpp code.cpp combinations.cpp connection.cpp
    discovery.cpp facts.cpp finding.cpp limits.cpp network.cpp nvlink_wiring.cpp outcome.cpp
    protocol.cpp result.cpp run_log.cpp serialization.cpp soak.cpp sweep.cpp version.cpp
  PUBLIC gpubench_base)
target_compile_definitions(gpubench_model PRIVATE GPUBENCH_VERSION="${PROJECT_VERSION}")

gpubench_library(machine FOLDER machine
  SOURCES card_probe.cpp cgroups.cpp cpus.cpp host.cpp identity.cpp installation.cpp memory.cpp
    network_ports.cpp nvlinks.cpp nvml.cpp nvml_errors.cpp pause_clock.cpp pci.cpp pci_link.cpp
    system_files.cpp
  PUBLIC gpubench_model ${CMAKE_DL_LIBS})

# Apart from the rest of machine/, so that only the runners link hwloc.
add_library(gpubench_topology STATIC machine/topology.cpp)
target_link_libraries(gpubench_topology PUBLIC gpubench_machine)
gpubench_optimise_lightly(gpubench_topology)
if(GPUBENCH_HAVE_HWLOC)
  target_compile_definitions(gpubench_topology PRIVATE GPUBENCH_HAVE_HWLOC)
  target_include_directories(gpubench_topology SYSTEM PRIVATE "${GPUBENCH_HWLOC_INCLUDE_DIR}")
  target_link_libraries(gpubench_topology PRIVATE "${GPUBENCH_HWLOC_LIBRARY}")
endif()

# The front end, which links no accelerator runtime.

gpubench_library(spec FOLDER spec
  SOURCES locate.cpp overrides.cpp read.cpp selector.cpp size_list.cpp spec.cpp write.cpp
  PUBLIC gpubench_model)

gpubench_library(dispatch FOLDER dispatch
  SOURCES check_plan.cpp estimate.cpp failure_tally.cpp handover.cpp hung_gpus.cpp
    inventory.cpp layout.cpp load_plan.cpp load_runners.cpp plan_builder.cpp
    planner.cpp report_size.cpp rounds.cpp runner_client.cpp runner_process.cpp runners.cpp
    turns.cpp unreached_gpus.cpp
  PUBLIC gpubench_machine gpubench_spec)

gpubench_library(report FOLDER report HOT
  SOURCES anonymous.cpp
    base_names.cpp edited_figures.cpp fields.cpp file_writing.cpp folder.cpp json.cpp
    read.cpp report_file.cpp soak_json.cpp
  PUBLIC gpubench_machine)

gpubench_library(analysis FOLDER analysis HOT
  SOURCES cache_levels.cpp gate.cpp lost_gpus.cpp piece_study.cpp reference.cpp spec_key.cpp
    side_by_side.cpp timing.cpp tolerance.cpp
    check/collectives.cpp check/complaints.cpp check/coverage.cpp check/expected_gpus.cpp
    check/failures.cpp check/floors.cpp check/gpu_models.cpp check/judgement.cpp check/node.cpp
    check/siblings.cpp check/soak_events.cpp check/soak_siblings.cpp
    check/state.cpp check/symptom.cpp
    compare/baseline.cpp compare/change.cpp compare/comparison.cpp compare/conditions.cpp
    compare/differences.cpp compare/matching.cpp compare/rows.cpp compare/run_change.cpp
    compare/runs.cpp compare/student.cpp
    findings/card.cpp findings/diagnose.cpp findings/errors.cpp findings/figures.cpp
    findings/links.cpp findings/pairs.cpp
    findings/unmeasured.cpp findings/verdict.cpp fleet/blame.cpp fleet/current.cpp
    fleet/expected_hosts.cpp fleet/fleet.cpp fleet/host_list.cpp fleet/hosts_of_a_log.cpp
    fleet/machines.cpp fleet/member.cpp
    fleet/missing_gpus.cpp fleet/networks.cpp fleet/rows.cpp fleet/traits.cpp
    history/history.cpp history/present.cpp history/segments.cpp history/series.cpp
    history/trend.cpp
    network/evidence.cpp network/pairing.cpp network/ports.cpp network/survey.cpp
    network/verdict.cpp offload/costs.cpp offload/prediction.cpp offload/verdict.cpp
    soak/gpu_watch.cpp
    soak/recorder.cpp
  PUBLIC gpubench_report
  PRIVATE gpubench::boost_math)
gpubench_embed(gpubench_analysis "${CMAKE_CURRENT_SOURCE_DIR}/analysis/check/gpu_models.json"
  gpu_models_text)
install(FILES analysis/check/gpu_models.json DESTINATION share/gpubench)

gpubench_library(output FOLDER output
  SOURCES api_table.cpp caches.cpp
    check.cpp compared_cases.cpp comparison.cpp complaints.cpp context.cpp fleet.cpp
    history.cpp matrix.cpp monitoring.cpp network.cpp
    numbers.cpp offload.cpp pieces.cpp side_by_side.cpp
    summary.cpp sweeps.cpp timeline.cpp topology.cpp unreadable.cpp
    formats/csv.cpp formats/format.cpp
    formats/junit.cpp formats/markdown.cpp formats/prometheus.cpp
    formats/table.cpp formats/xml.cpp html/bars.cpp html/caches.cpp
    html/chart.cpp html/findings.cpp html/fleet_page.cpp html/heat_maps.cpp
    html/history_page.cpp html/markup.cpp html/page.cpp html/pieces.cpp
    html/sweeps.cpp html/time_chart.cpp html/timelines.cpp html/verdicts.cpp
  PUBLIC gpubench_analysis
  PRIVATE gpubench::utfcpp)
gpubench_embed(gpubench_output "${CMAKE_CURRENT_SOURCE_DIR}/output/html/style.css" style_sheet)

gpubench_library(compat FOLDER compat HOT
  SOURCES bandwidth_test/flags.cpp bandwidth_test/text.cpp import/bandwidth_test.cpp
    import/foreign_run.cpp import/hosts.cpp import/import.cpp import/lines.cpp import/log.cpp
    import/matrix.cpp import/p2p_sample.cpp import/loops.cpp import/places.cpp
    import/rows.cpp import/run_finder.cpp import/runs.cpp import/shell.cpp
    import/streams.cpp import/nccl_tests/run.cpp import/nccl_tests/table.cpp
    import/nvbandwidth/cases.cpp import/nvbandwidth/json.cpp import/nvbandwidth/perf.cpp
    import/nvbandwidth/run.cpp import/nvbandwidth/text.cpp
  PUBLIC gpubench_report gpubench_spec)

gpubench_library(shell FOLDER shell
  SOURCES console.cpp deadline.cpp program.cpp
  PUBLIC gpubench_output CLI11::CLI11)

# Written at each build, and a library of its own, so that a commit compiles nothing else again.
set(build_info "${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp")
set(write_build_info "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DOUTPUT=${build_info}"
  "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
  -P "${PROJECT_SOURCE_DIR}/cmake/BuildInfo.cmake")
add_custom_target(gpubench_write_build_info COMMAND ${write_build_info} BYPRODUCTS "${build_info}"
  VERBATIM)
add_library(gpubench_build_info STATIC "${build_info}")
target_link_libraries(gpubench_build_info PRIVATE gpubench_model)
add_dependencies(gpubench_build_info gpubench_write_build_info)

gpubench_library(pipeline FOLDER pipeline
  SOURCES check_run.cpp dry_run.cpp measurement.cpp report_saver.cpp run.cpp run_monitor.cpp
    run_request.cpp soak_run.cpp
  PUBLIC gpubench_dispatch gpubench_shell
  PRIVATE gpubench_build_info)

gpubench_library(cli FOLDER cli
  SOURCES bandwidth_test.cpp check.cpp command_line.cpp
    compare.cpp fleet.cpp gate_arguments.cpp history.cpp import.cpp list.cpp offload.cpp
    run.cpp show.cpp shown_devices.cpp soak.cpp verdict_command.cpp
  PUBLIC gpubench_compat gpubench_pipeline)

add_executable(gpubench_program cli/main.cpp)
target_link_libraries(gpubench_program PRIVATE gpubench_cli)
gpubench_optimise_lightly(gpubench_program)
set_target_properties(gpubench_program PROPERTIES
  OUTPUT_NAME gpubench RUNTIME_OUTPUT_DIRECTORY "${GPUBENCH_BIN_DIR}")
add_custom_command(TARGET gpubench_program POST_BUILD
  COMMAND "${CMAKE_COMMAND}" -E create_symlink gpubench "${GPUBENCH_BIN_DIR}/bandwidthTest")
add_dependencies(gpubench gpubench_program)
install(TARGETS gpubench_program DESTINATION bin)
install(FILES "${GPUBENCH_BIN_DIR}/bandwidthTest" DESTINATION bin)

# All of gpubench-mpi but the calls of MPI, so that it is tested without one.
gpubench_library(mpi FOLDER mpi
  SOURCES binding.cpp coordinator.cpp host_state.cpp host_view.cpp joint_jobs.cpp
    network_messages.cpp network_steps.cpp rank_steps.cpp shared_cards.cpp worker_process.cpp
  PUBLIC gpubench_pipeline)

if(GPUBENCH_HAVE_MPI)
  gpubench_mpi_program(gpubench-mpi MPI::MPI_CXX)
  install(TARGETS gpubench-mpi DESTINATION bin COMPONENT mpi)
else()
  file(REMOVE "${GPUBENCH_BIN_DIR}/gpubench-mpi")
endif()

# The runners.

gpubench_library(device FOLDER device TIMED
  SOURCES capabilities.cpp host_pages.cpp staging.cpp streaming_copy.cpp thread_pool.cpp
  PUBLIC gpubench_kernels_common gpubench_model)
gpubench_optimise_when_sanitized(device/streaming_copy.cpp measure/pattern.cpp)

gpubench_library(measure FOLDER measure TIMED
  SOURCES batch_timer.cpp chain.cpp checker.cpp collective_measurement.cpp
    collective_workload.cpp copies.cpp errors.cpp flow_group.cpp flow_measurement.cpp
    harness.cpp host_buffers.cpp job_devices.cpp kernel_checker.cpp memory_check.cpp mismatch.cpp
    overlap.cpp pattern.cpp pieces.cpp probes.cpp proof.cpp sampling.cpp slots.cpp squares.cpp
    starvation.cpp trial.cpp workload.cpp workload_builder.cpp
    load/link_lane.cpp load/memory_lane.cpp load/node_load.cpp load/sizes.cpp load/verifier.cpp
  PUBLIC gpubench_device)

gpubench_library(runner FOLDER runner
  SOURCES process.cpp real_host.cpp serve.cpp
  PUBLIC gpubench_measure gpubench_topology)
add_library(gpubench_runner_main OBJECT runner/main.cpp)
target_link_libraries(gpubench_runner_main PRIVATE gpubench_runner)
gpubench_optimise_lightly(gpubench_runner_main)

gpubench_library(backend_host FOLDER backends/host TIMED
  SOURCES backend.cpp device.cpp thread_choice.cpp worker.cpp
  PUBLIC gpubench_device
  PRIVATE gpubench_kernels_host gpubench_machine)
gpubench_runner(host)

if(GPUBENCH_HAVE_CUDA)
  gpubench_library(backend_cuda FOLDER backends/cuda TIMED
    SOURCES backend.cpp buffers.cpp communicator.cpp device.cpp diagnosis.cpp nccl.cpp pieces.cpp
      queue.cpp status.cpp
    PUBLIC gpubench_device
    PRIVATE gpubench_kernels_cuda_api gpubench_machine)
  gpubench_runner(cuda)
  target_link_libraries(gpubench-runner-cuda PRIVATE gpubench_kernels_cuda)
else()
  file(REMOVE "${GPUBENCH_RUNNER_DIR}/gpubench-runner-cuda")
endif()

if(GPUBENCH_HAVE_OPENCL)
  gpubench_library(backend_opencl FOLDER backends/opencl TIMED
    SOURCES api.cpp backend.cpp device.cpp diagnosis.cpp programs.cpp queue.cpp
    PUBLIC gpubench_device gpubench_machine OpenCL::OpenCL
    PRIVATE ${CMAKE_DL_LIBS})
  target_include_directories(gpubench_backend_opencl SYSTEM PUBLIC "${GPUBENCH_OPENCL_HPP_DIR}")
  target_compile_definitions(gpubench_backend_opencl PUBLIC
    CL_HPP_TARGET_OPENCL_VERSION=120 CL_HPP_MINIMUM_OPENCL_VERSION=120)
  foreach(name common memory patterns square)
    gpubench_embed(gpubench_backend_opencl "${PROJECT_SOURCE_DIR}/kernels/opencl/${name}.cl"
      ${name}_source)
  endforeach()
  gpubench_runner(opencl)
else()
  file(REMOVE "${GPUBENCH_RUNNER_DIR}/gpubench-runner-opencl")
endif()

gpubench_library(backend_pointers FOLDER backends/pointers TIMED
  SOURCES buffer.cpp directives.cpp
  PUBLIC gpubench_device gpubench_kernels_common gpubench_machine)
foreach(api openmp openacc sycl)
  gpubench_portable_model(${api})
endforeach()

add_subdirectory(library)
