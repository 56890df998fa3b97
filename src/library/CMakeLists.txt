# What users link. One shared library holds its own CUDA runtime and shows C functions alone, so it
# suits any compiler and toolkit; the container and the Fortran module are source on top of it.

gpubench_library(shared_staging FOLDER . TIMED SOURCES shared_staging.cpp
  PUBLIC gpubench_device gpubench_machine)

if(NOT GPUBENCH_HAVE_CUDA)
  return()
endif()

# Apart, so that the tests can also link it with the simulated node.
add_library(gpubench_c_code OBJECT allocation.cpp c_api.cpp context.cpp driver_api.cpp failure.cpp
  square.cpp stagings.cpp transfer.cpp)
target_include_directories(gpubench_c_code PUBLIC include)
target_link_libraries(gpubench_c_code PUBLIC
  gpubench_backend_cuda gpubench_kernels_cuda_api gpubench_machine gpubench_shared_staging)

add_library(gpubench_c SHARED)
add_library(gpubench::c ALIAS gpubench_c)
target_include_directories(gpubench_c PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(gpubench_c PRIVATE gpubench_c_code gpubench_backend_cuda gpubench_kernels_cuda)
# Its threads sleep in its code, so it must outlast a dlclose.
target_link_options(gpubench_c PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete)
set_target_properties(gpubench_c PROPERTIES
  OUTPUT_NAME gpubench EXPORT_NAME c VERSION ${PROJECT_VERSION} SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

include(Bindings)
gpubench_add_cuda_target(GLOBAL)
if(GPUBENCH_HAVE_FORTRAN)
  gpubench_add_fortran_target("${CMAKE_CURRENT_SOURCE_DIR}/gpubench.f90")
endif()

# Apart, since the wheel leaves it out.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/gpubench")
configure_package_config_file("${PROJECT_SOURCE_DIR}/cmake/gpubenchConfig.cmake.in"
  gpubenchConfig.cmake INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(gpubenchConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS gpubench_c EXPORT gpubenchTargets)
install(EXPORT gpubenchTargets NAMESPACE gpubench:: DESTINATION "${package_dir}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/gpubenchConfig.cmake"
  "${CMAKE_CURRENT_BINARY_DIR}/gpubenchConfigVersion.cmake"
  "${PROJECT_SOURCE_DIR}/cmake/Bindings.cmake" DESTINATION "${package_dir}")
install(DIRECTORY include/gpubench TYPE INCLUDE)
install(FILES gpubench.f90 DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/gpubench")
