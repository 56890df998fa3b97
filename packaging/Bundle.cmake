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

function(gpubench_patch library)
  execute_process(COMMAND "${GPUBENCH_CONDA_PREFIX}/bin/patchelf" ${ARGN} "${bundled}/${library}"
    COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(gpubench_bundle_library package name new_name)
  gpubench_conda_package(${package} folder version)
  file(COPY_FILE "${folder}/lib/${name}" "${bundled}/${new_name}")
  install(FILES "${bundled}/${new_name}" DESTINATION libexec/gpubench)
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
set(bundled "${CMAKE_CURRENT_BINARY_DIR}")
set(libxml2 libxml2-gpubench.so.16)
gpubench_bundle_library(libhwloc libhwloc.so.15 libhwloc.so.15)
gpubench_bundle_library(libxml2-16 libxml2.so.16 ${libxml2})
gpubench_bundle_library(libzlib libz.so.1 libz.so.1)

# An OpenCL driver may load the system's libxml2, which has the same symbols and another ABI. So
# this one and its symbols get names of their own. It also takes glibc's iconv, and not libiconv's.
execute_process(COMMAND "${CMAKE_NM}" --dynamic --defined-only "${bundled}/${libxml2}"
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "(__xml|xml|html|xlink)[A-Za-z0-9_]*\n" symbols "${symbols}")
list(TRANSFORM symbols REPLACE "(.+)\n" "\\1 gpubench_\\1\n")
file(WRITE "${bundled}/renamed" ${symbols}
  "libiconv iconv\nlibiconv_open iconv_open\nlibiconv_close iconv_close\n")
gpubench_patch(${libxml2} --rename-dynamic-symbols "${bundled}/renamed")
gpubench_patch(${libxml2} --set-soname ${libxml2})
gpubench_patch(${libxml2} --remove-needed libiconv.so.2)
gpubench_patch(libhwloc.so.15 --rename-dynamic-symbols "${bundled}/renamed")
gpubench_patch(libhwloc.so.15 --replace-needed libxml2.so.16 ${libxml2})

foreach(package libhwloc libxml2-16 libzlib clhpp opencl-headers cuda-cudart-static_linux-64)
  gpubench_append_licences(${package} "${copyright}")
endforeach()
