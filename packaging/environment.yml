# What scripts/package builds with. None of it is needed to run the packages.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The glibc of RHEL 8.
  - sysroot_linux-64=2.28
  - gxx_linux-64=13.4
  # CUDA 13 refuses drivers before 580 and cards before Turing.
  - cuda-nvcc=12.9
  - cuda-cudart-static=12.9
  - cli11=2.7
  - fmt=12.2
  - nlohmann_json=3.12
  - libboost-headers=1.91
  - utfcpp=4
  - clhpp=2.0.16
  - ocl-icd=2.3
  - libhwloc=2.15=default*
  # The build without ICU, which alone would be larger than the packages.
  - libxml2-16=2.15.4=hbdfff7e_*
  - cmake=4
  - ninja
  - patchelf=0.19
  - python=3.14
  - pip
  - scikit-build-core=1.1
  - wheel
  - rpm-tools=4.20
