# Builds gpubench without root: see docs/installing.md. CUDA comes from the nvcc on PATH.
name: gpubench
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The newest GCC that both CUDA 12.4 and 13 accept.
  - gxx_linux-64=13
  - cmake>=3.22
  - ninja
  - cli11
  - fmt
  - nlohmann_json
  - libboost-headers
  - utfcpp
  - libhwloc
  - clhpp
  - ocl-icd
  # Lets that loader find the system's OpenCL drivers.
  - ocl-icd-system
