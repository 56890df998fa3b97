# shellcheck shell=bash
# Sourced by the scripts and .ci/run: installs what is missing, and builds.
# Everything here prints to stderr, so that stdout carries only what gpubench prints.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_dir=${GPUBENCH_BUILD_DIR:-$root/build}

say() { echo "gpubench: $*" >&2; }

has_command() { command -v "$1" >/dev/null; }

# The compiler is asked, not the package manager, so that what was installed another way counts.
has_header() {
  local prefix prefixes flags=()
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}"
  for prefix in "${prefixes[@]}"; do
    [[ -z $prefix ]] || flags+=("-I$prefix/include")
  done
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
    "${CXX:-c++}" "${flags[@]}" -E -x c++ - &>/dev/null
}

can_install() {
  [[ -z ${GPUBENCH_NO_INSTALL:-} ]] && has_command apt-get && { ((EUID == 0)) || has_command sudo; }
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages PACKAGE...: fails, having named them, if they could not be installed.
install_packages() {
  (($# > 0)) || return 0
  say "missing packages: $*"
  if can_install; then
    # One unreachable source fails the update, and the others may well be enough.
    as_root apt-get update -qq >&2 </dev/null || true
    as_root env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "$@" >&2 </dev/null && return
  fi
  say "they were not installed. On Debian or Ubuntu, as root: apt-get install $*"
  return 1
}

# install_build_packages program|tests
install_build_packages() {
  local needed=() fetchable=() optional=()
  has_command "${CXX:-c++}" || needed+=(g++)
  has_command cmake || needed+=(cmake)
  has_command make || has_command ninja || needed+=(make)
  if [[ $1 == tests ]]; then
    has_header gmock/gmock.h || needed+=(libgtest-dev libgmock-dev)
  fi
  if ! install_packages "${needed[@]}"; then
    say "elsewhere, install the equivalent packages; without root, see docs/installing.md"
    exit 3
  fi
  if [[ $1 == tests ]] && ! has_python_module jsonschema; then optional+=(python3-jsonschema); fi
  has_header CLI/CLI.hpp || fetchable+=(libcli11-dev)
  has_header fmt/format.h || fetchable+=(libfmt-dev)
  has_header nlohmann/json.hpp || fetchable+=(nlohmann-json3-dev)
  has_header utf8.h || has_header utf8cpp/utf8.h || fetchable+=(libutfcpp-dev)
  has_header boost/math/distributions/students_t.hpp || fetchable+=(libboost-dev)
  install_packages "${fetchable[@]}" || say "CMake will fetch their headers from GitHub instead"
  has_header CL/opencl.hpp || optional+=(opencl-clhpp-headers)
  has_opencl_loader || optional+=(ocl-icd-opencl-dev)
  has_header hwloc.h || optional+=(libhwloc-dev)
  install_packages "${optional[@]}" || say "going on without them"
}

has_python_module() {
  python3 -c "import $1" 2>/dev/null || /usr/bin/python3 -c "import $1" 2>/dev/null
}

has_opencl_loader() {
  echo 'int main() {}' | "${CXX:-c++}" -x c++ - -lOpenCL -o /dev/null &>/dev/null
}

# quietly COMMAND...: shows its output only if it fails, and then ends the script.
quietly() {
  local log
  log=$("$@" 2>&1 </dev/null) && return
  echo "$log" >&2
  exit 3
}

# configure [CMAKE_OPTION...]: speaks only the first time, or when something is wrong.
configure() {
  local log options=()
  if [[ ! -f $build_dir/CMakeCache.txt ]]; then
    say "setting up $build_dir"
    if [[ -z ${CMAKE_GENERATOR:-} ]] && has_command ninja; then options+=(-G Ninja); fi
  fi
  if ! has_command nvcc && [[ -z ${CUDACXX:-} && -x /usr/local/cuda/bin/nvcc ]]; then
    export CUDACXX=/usr/local/cuda/bin/nvcc
  fi
  if ! log=$(cmake -S "$root" -B "$build_dir" "${options[@]}" "$@" 2>&1); then
    echo "$log" >&2
    exit 3
  fi
  sed -n 's/^-- \(gpubench: \(CUDA\|OPENCL\|HWLOC\): left out.*\)/\1/p' <<<"$log" >&2
}

# build TARGET...: shows its progress on one line of a terminal, and all its output if it fails.
build() {
  local log=$build_dir/build.log status
  cmake --build "$build_dir" --parallel "$(nproc)" --target "$@" 2>&1 </dev/null | tee "$log" |
    show_progress "$*" && status=0 || status=$?
  if ((status != 0)); then
    cat "$log" >&2
    exit 3
  fi
}

# show_progress WHAT: reads lines like "[3/40] Building ..." from Ninja, or "[ 7%] ..." from make.
show_progress() {
  local line step='^\[ *([0-9]+/[0-9]+|[0-9]+%)\] (Building|Linking)' what=${1//gpubench-runner-/} is_shown=false
  what=${what/gpubench_program/the program}
  while IFS= read -r line; do
    [[ $line =~ $step ]] || continue
    if [[ -t 2 ]]; then
      printf '\r\033[Kgpubench: building %s: %s' "$what" "${BASH_REMATCH[1]}" >&2
    elif ! $is_shown; then
      say "building $what"
    fi
    is_shown=true
  done
  if $is_shown && [[ -t 2 ]]; then printf '\r\033[K' >&2; fi
}

# PoCL runs OpenCL on the CPU. A GPU's driver is never installed from here.
install_pocl_if_no_device() {
  local plan
  [[ -x $build_dir/libexec/gpubench/gpubench-runner-opencl ]] || return 0
  [[ ! -e /etc/OpenCL/vendors/pocl.icd ]] || return 0
  plan=$("$build_dir/bin/gpubench" --dry-run --device opencl --format csv 2>/dev/null) || true
  if [[ $plan != *opencl:0* ]]; then
    install_packages pocl-opencl-icd || say "going on without an OpenCL device"
  fi
}
