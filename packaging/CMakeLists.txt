# What is installed beside the programs, and the packages.

configure_file(gpubench.1.in gpubench.1 @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/gpubench.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES gpubench.bash RENAME gpubench DESTINATION share/bash-completion/completions)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE TYPE DOC)
# With what the manual links to.
install(DIRECTORY ../docs ../schemas TYPE DOC)
install(DIRECTORY ../results/reference DESTINATION "${CMAKE_INSTALL_DOCDIR}/results")
install(PROGRAMS ../scripts/plot.py DESTINATION "${CMAKE_INSTALL_DOCDIR}/scripts")
install(DIRECTORY ../configs ../schemas DESTINATION share/gpubench)

set(CPACK_GENERATOR TGZ)
find_program(GPUBENCH_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(GPUBENCH_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The gpubench authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Measures how fast data moves to, from and inside a GPU")
set(CPACK_PACKAGE_FILE_NAME "gpubench-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_SOURCE_DIR}/generators.cmake")

# Not "toolchain": those runners load libraries from their compiler's folder on this machine.
set(CPACK_COMPONENTS_ALL main)
if(GPUBENCH_HAVE_MPI)
  list(APPEND CPACK_COMPONENTS_ALL mpi)
endif()
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME gpubench)
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS pocl-opencl-icd)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "gpubench (= ${PROJECT_VERSION})")
include(CPack)
