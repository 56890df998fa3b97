# For the portable packages: the shared libraries that travel with the runners, and the licences of
# all that is contained. Both come from the conda packages of GPUBENCH_CONDA_PREFIX.

# The package as it was published. Its installed files have this machine's paths written in.
function(gpubench_conda_package package folder_result version_result)
  file(GLOB record "${GPUBENCH_CONDA_PREFIX}/conda-meta/${package}-[0-9]*.json")
  file(READ "${record}" json)
  string(JSON folder GET "${json}" extracted_package_dir)
  string(JSON version GET "${json}" version)
  set(${folder_result} "${folder}" PARENT_SCOPE)
  set(${version_result} "${version}" PARENT_SCOPE)
endfunction()

function(gpubench_bundle_library package name)
  gpubench_conda_package(${package} folder version)
  file(REAL_PATH "${folder}/lib/${name}" library)
  install(FILES "${library}" RENAME ${name} DESTINATION libexec/gpubench)
endfunction()

function(gpubench_append_licences package notices)
  gpubench_conda_package(${package} folder version)
  file(GLOB_RECURSE licences "${folder}/info/licenses/*")
  if(NOT licences)
    message(FATAL_ERROR "The conda package ${package} has no licence in ${folder}.")
  endif()
  foreach(licence IN LISTS licences)
    file(READ "${licence}" text)
    file(APPEND "${notices}" "\n\n======== ${package} ${version}\n\n${text}")
  endforeach()
endfunction()

# Without hwloc, buffers could lie on the far socket, and a healthy GPU would look slow.
gpubench_bundle_library(libhwloc libhwloc.so.15)
gpubench_bundle_library(libxml2-16 libxml2.so.16)
gpubench_bundle_library(libiconv libiconv.so.2)
gpubench_bundle_library(libzlib libz.so.1)

foreach(package libhwloc libxml2-16 libiconv libzlib clhpp opencl-headers cuda-cudart-static_linux-64)
  gpubench_append_licences(${package} "${copyright}")
endforeach()
