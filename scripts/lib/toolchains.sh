# shellcheck shell=bash
# Sourced by scripts/test --all, after setup.sh: installs the toolchains of the optional parts.

sycl_package=dpcpp_linux-64=2025.3.2

install_optional_toolchains() {
  local needed=() version
  version=$("${CXX:-c++}" -dumpversion)
  compgen -G "/usr/bin/*-accel-nvptx-none-gcc-$version" >/dev/null ||
    needed+=("gcc-$version-offload-nvptx" libgomp-plugin-nvptx1 nvptx-tools)
  has_mpi openmpi ompi || needed+=(libopenmpi-dev openmpi-bin)
  has_mpi mpich mpich || needed+=(libmpich-dev mpich)
  has_command gfortran || needed+=(gfortran)
  has_command pkg-config || needed+=(pkg-config)
  install_packages "${needed[@]}" || exit 3
}

# has_mpi LAUNCHER_SUFFIX PKG_CONFIG_NAME
has_mpi() { has_command "mpiexec.$1" && pkg-config --exists "$2" 2>/dev/null; }

# sycl_compiler FOLDER: prints the path of icpx, which it installs there unless it is on PATH. Fails
# if there is none.
sycl_compiler() {
  local prefix=$1 installer
  command -v icpx && return
  if [[ ! -f $prefix/.installed ]]; then
    [[ -z ${GPUBENCH_NO_INSTALL:-} ]] || return 1
    installer=$(command -v micromamba || command -v conda) || return 1
    say "installing Intel's SYCL compiler (3.4 GB, under Intel's licence) in $prefix"
    # What an interrupted installation has left would be refused.
    rm -rf "$prefix"
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "$sycl_package" >&2 </dev/null || return 1
    touch "$prefix/.installed"
  fi
  echo "$prefix/bin/icpx"
}
