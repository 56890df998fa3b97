# The libraries that gpubench cannot do without. It uses their headers alone, so where one is not
# installed, those of a pinned release are fetched.
include(FetchContent)

option(GPUBENCH_FETCH "Fetch CLI11, fmt, json, utfcpp and Boost.Math if they are not installed" ON)

# Makes `target` from the headers in that folder of a GitHub repository.
function(gpubench_fetch name target repository headers tag commit)
  if(NOT GPUBENCH_FETCH)
    message(FATAL_ERROR "${name} was not found. Install it, name its prefix in CMAKE_PREFIX_PATH, "
      "or set GPUBENCH_FETCH=ON.")
  endif()
  message(STATUS "gpubench: ${name}: not installed; fetching ${tag} from GitHub")
  find_package(Git REQUIRED)
  # That one commit, and not the history. None of its own CMake code is run.
  set(git "${GIT_EXECUTABLE}" -C <SOURCE_DIR>)
  FetchContent_Declare(${name} SOURCE_SUBDIR ${headers}
    DOWNLOAD_COMMAND ${git} init --quiet
    COMMAND ${git} fetch --quiet --depth 1 "https://github.com/${repository}.git" ${commit}
    COMMAND ${git} checkout ${commit} -- ${headers})
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR folder)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE "${folder}/${headers}")
endfunction()

find_package(CLI11 QUIET)
if(NOT CLI11_FOUND)
  gpubench_fetch(CLI11 CLI11::CLI11 CLIUtils/CLI11 include v2.4.2
    6c7b07a878ad834957b98d0f9ce1dbe0cb204fc9)
endif()

# Only its headers are taken: src/base/fmt.cpp compiles the rest into the programs.
find_package(fmt 9 QUIET)
if(fmt_FOUND)
  add_library(gpubench::fmt INTERFACE IMPORTED)
  target_include_directories(gpubench::fmt INTERFACE
    $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  gpubench_fetch(fmt gpubench::fmt fmtlib/fmt include 11.2.0
    40626af88bd7df9a5fb80be7b25ac85b122d6c21)
endif()

find_path(GPUBENCH_UTFCPP_INCLUDE_DIR utf8/checked.h PATH_SUFFIXES utf8cpp)
if(GPUBENCH_UTFCPP_INCLUDE_DIR)
  add_library(gpubench::utfcpp INTERFACE IMPORTED)
  target_include_directories(gpubench::utfcpp INTERFACE "${GPUBENCH_UTFCPP_INCLUDE_DIR}")
else()
  gpubench_fetch(utfcpp gpubench::utfcpp nemtrif/utfcpp source v4.0.6
    b26a5f718f4f370af1852a0d5c6ae8fa031ba7d0)
endif()

find_package(nlohmann_json 3.10 QUIET)
if(NOT nlohmann_json_FOUND)
  gpubench_fetch(json nlohmann_json::nlohmann_json nlohmann/json include v3.11.3
    9cca280a4d0ccf0c08f47a99aa71d1b0e52f8d03)
endif()

# It need not come with the rest of Boost or its CMake files.
find_path(GPUBENCH_BOOST_INCLUDE_DIR boost/math/distributions/students_t.hpp)
if(GPUBENCH_BOOST_INCLUDE_DIR)
  add_library(gpubench::boost_math INTERFACE IMPORTED)
  target_include_directories(gpubench::boost_math INTERFACE "${GPUBENCH_BOOST_INCLUDE_DIR}")
else()
  gpubench_fetch(boost_math gpubench::boost_math boostorg/math include boost-1.86.0
    4c2cdc2cf67060db2053a5db10da344cf7d42681)
  target_compile_definitions(gpubench::boost_math INTERFACE BOOST_MATH_STANDALONE)
endif()
