# The build tree is laid out like an installed prefix: gpubench finds the rest relative to itself.
set(GPUBENCH_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(GPUBENCH_RUNNER_DIR "${PROJECT_BINARY_DIR}/libexec/gpubench")
# The program with all its runners. In a subfolder, Ninja would give this name to bin/gpubench alone.
add_custom_target(gpubench)
# For scripts/run, which builds only the runners that a command needs.
set(GPUBENCH_RUNNER_LIST "${PROJECT_BINARY_DIR}/runners.txt")
file(WRITE "${GPUBENCH_RUNNER_LIST}" "")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/gpubench")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/configs" "${PROJECT_BINARY_DIR}/share/gpubench/configs"
  SYMBOLIC)

set(cxx_options -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
  -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12[.]")
  # GCC 12 sees overlapping copies in plain std::string concatenation.
  list(APPEND cxx_options -Wno-restrict)
endif()
if(GPUBENCH_WERROR)
  list(APPEND cxx_options -Werror)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>"
    "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra;-Werror>")
endif()
if(GPUBENCH_SANITIZE)
  list(APPEND cxx_options -fsanitize=${GPUBENCH_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${GPUBENCH_SANITIZE})
endif()
if(GPUBENCH_FUZZ)
  list(APPEND cxx_options -fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>")

# For code that handles no raw memory. UBSan's checks of every pointer are a third of its build, and
# ASan finds a bad one as it is used. ASan's own checks compile sooner as calls than inline.
set(GPUBENCH_LIGHT_SANITIZING)
if(GPUBENCH_SANITIZE MATCHES "address" AND NOT GPUBENCH_FUZZ)
  set(GPUBENCH_LIGHT_SANITIZING
    "$<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=alignment,null,object-size,pointer-overflow,vptr>"
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=asan-instrumentation-with-call-threshold=0>")
endif()

# For code that is neither timed nor checks data. It compiles much sooner than at -O3.
function(gpubench_optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1> ${GPUBENCH_LIGHT_SANITIZING})
endfunction()

# For files that loop over every byte of a buffer. Sanitized and unoptimised, they would take most of
# the tests' time.
function(gpubench_optimise_when_sanitized)
  if(GPUBENCH_SANITIZE)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O2)
  endif()
endfunction()

# gpubench_library(<name> FOLDER <dir> [TIMED|HOT] [SOURCES <file>...] [PUBLIC <dep>...] [PRIVATE <dep>...])
#
# Makes the target gpubench_<name> from one folder. Its headers are reached through an include root
# that holds that folder alone, so including a folder that a target does not link fails to compile.
# TIMED is for code that runs while a case is measured or verified, and keeps full optimisation.
# HOT is for code that sets how fast a thousand reports, or their logs, are read and judged, and gets -O2.
function(gpubench_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "TIMED;HOT" FOLDER "SOURCES;PUBLIC;PRIVATE")
  get_filename_component(folder "${arg_FOLDER}" ABSOLUTE)
  file(RELATIVE_PATH include_path "${PROJECT_SOURCE_DIR}" "${folder}")
  string(REGEX REPLACE "^(src|tests)/" "" include_path "${include_path}")
  set(root "${PROJECT_BINARY_DIR}/include/gpubench_${name}")
  get_filename_component(link_parent "${root}/${include_path}" DIRECTORY)
  file(MAKE_DIRECTORY "${link_parent}")
  file(CREATE_LINK "${folder}" "${root}/${include_path}" SYMBOLIC)

  if(NOT arg_SOURCES)
    add_library(gpubench_${name} INTERFACE)
    target_include_directories(gpubench_${name} INTERFACE "${root}")
    return()
  endif()
  list(TRANSFORM arg_SOURCES PREPEND "${folder}/")
  add_library(gpubench_${name} STATIC ${arg_SOURCES})
  target_include_directories(gpubench_${name} PUBLIC "${root}")
  target_link_libraries(gpubench_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(arg_HOT)
    target_compile_options(gpubench_${name} PRIVATE $<$<CONFIG:Release>:-O2>
      ${GPUBENCH_LIGHT_SANITIZING})
  elseif(NOT arg_TIMED)
    gpubench_optimise_lightly(gpubench_${name})
  endif()
endfunction()

# gpubench_runner(<api>): the executable that serves the back end gpubench_backend_<api>.
function(gpubench_runner api)
  add_executable(gpubench-runner-${api} $<TARGET_OBJECTS:gpubench_runner_main>)
  target_link_libraries(gpubench-runner-${api} PRIVATE gpubench_runner gpubench_backend_${api})
  set_target_properties(gpubench-runner-${api} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${GPUBENCH_RUNNER_DIR}" INSTALL_RPATH "$ORIGIN")
  add_dependencies(gpubench gpubench-runner-${api})
  file(APPEND "${GPUBENCH_RUNNER_LIST}" "gpubench-runner-${api}\n")
  install(TARGETS gpubench-runner-${api} DESTINATION libexec/gpubench)
endfunction()

# gpubench_mpi_program(<name> <mpi>): gpubench-mpi under that name, on that MPI's target.
function(gpubench_mpi_program name mpi)
  set(folder "${PROJECT_SOURCE_DIR}/src/mpi")
  add_executable(${name} "${folder}/main.cpp" "${folder}/world.cpp")
  target_link_libraries(${name} PRIVATE gpubench_mpi ${mpi})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${GPUBENCH_BIN_DIR}"
    BUILD_WITH_INSTALL_RPATH ON)
  gpubench_optimise_lightly(${name})
  add_dependencies(${name} gpubench)
endfunction()

# gpubench_embed(<target> <file> <variable>): gives the target the header <variable>.hpp, which
# holds the file's text.
function(gpubench_embed target file variable)
  file(READ "${file}" text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  set(root "${PROJECT_BINARY_DIR}/embedded/${target}")
  configure_file("${PROJECT_SOURCE_DIR}/cmake/embedded.hpp.in" "${root}/${variable}.hpp" @ONLY)
  target_include_directories(${target} PRIVATE "${root}")
endfunction()
