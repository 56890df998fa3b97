# What is installed beside the programs, and the packages.

configure_file(gpubench.1.in gpubench.1 @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/gpubench.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES gpubench.bash RENAME gpubench DESTINATION share/bash-completion/completions)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE TYPE DOC)
# With what the manual links to.
install(DIRECTORY ../docs ../schemas TYPE DOC)
install(DIRECTORY ../examples TYPE DOC REGEX "/(prolog|gpubench-metrics)$"
  PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(DIRECTORY ../results/reference DESTINATION "${CMAKE_INSTALL_DOCDIR}/results")
install(PROGRAMS ../scripts/plot.py DESTINATION "${CMAKE_INSTALL_DOCDIR}/scripts")
install(DIRECTORY ../configs ../schemas DESTINATION share/gpubench)

# Debian's name for the notices, which every package carries.
set(copyright "${CMAKE_CURRENT_BINARY_DIR}/copyright")
file(READ ../LICENSE gpubench_licence)
configure_file(copyright.in copyright.head @ONLY)
file(COPY_FILE "${copyright}.head" "${copyright}")
install(FILES "${copyright}" TYPE DOC)
if(GPUBENCH_CONDA_PREFIX)
  include(Bundle.cmake)
endif()

set(CPACK_GENERATOR TGZ)
find_program(GPUBENCH_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(GPUBENCH_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
# The project has no mailbox. Whoever publishes a package gives theirs in Debian's usual variables.
set(CPACK_PACKAGE_CONTACT "The gpubench authors <gpubench@example.org>")
if(DEFINED ENV{DEBFULLNAME} AND DEFINED ENV{DEBEMAIL})
  set(CPACK_PACKAGE_CONTACT "$ENV{DEBFULLNAME} <$ENV{DEBEMAIL}>")
endif()
set(CPACK_PACKAGE_VENDOR "The gpubench authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Health check and bandwidth benchmark for GPUs")
set(CPACK_PACKAGE_DESCRIPTION "gpubench says in seconds whether a node's GPUs are fit for jobs. It measures
and verifies each GPU's link, its memory and every pair of GPUs, through CUDA
and OpenCL, and compares the results between runs and between hosts.")
set(CPACK_PACKAGE_FILE_NAME "gpubench-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_SOURCE_DIR}/generators.cmake")

# Not "toolchain": those runners load libraries from their compiler's folder on this machine.
set(CPACK_COMPONENTS_ALL main)
set(CPACK_COMPONENT_MAIN_GROUP main)
if(GPUBENCH_HAVE_CUDA)
  list(APPEND CPACK_COMPONENTS_ALL library)
  set(CPACK_COMPONENT_LIBRARY_GROUP main)
endif()
if(GPUBENCH_HAVE_MPI)
  list(APPEND CPACK_COMPONENTS_ALL mpi)
  install(FILES "${copyright}" DESTINATION "${CMAKE_INSTALL_DOCDIR}-mpi" COMPONENT mpi)
endif()
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
if(GPUBENCH_CONDA_PREFIX)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
  set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1 | libopencl1")
  # Found by itself, the OpenCL loader would be required, and the bundled libraries offered to all.
  set(CPACK_RPM_PACKAGE_AUTOREQPROV no)
  set(CPACK_RPM_PACKAGE_REQUIRES "glibc >= 2.28")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME gpubench)
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS pocl-opencl-icd)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "gpubench (= ${PROJECT_VERSION})")

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE "MIT, with the parts that its file copyright lists")
set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
set(CPACK_RPM_COMPRESSION_TYPE xz)
# The system's own packages own these folders.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /usr/libexec /usr/lib/cmake /usr/share/man
  /usr/share/man/man1 /usr/share/bash-completion /usr/share/bash-completion/completions)
# rpmbuild would rename and rewrite files that CPack has listed, and add links to build ids.
set(CPACK_RPM_SPEC_MORE_DEFINE "%define __os_install_post %{nil}
%define _build_id_links none")
include(CPack)
