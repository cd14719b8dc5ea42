# Everything the build needs, for machines without root. See docs/install.md.
name: parcella
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cli11
  - cmake
  - cxx-compiler
  - eigen
  - fast_float
  - fmt
  - gtest
  - hdf5
  - libboost-devel
  - libhwy
  - make
  - nanoflann
  - ninja
  - nlohmann_json
  - pip
  - pkg-config
  - python>=3.11
  - spectralib
  - tbb-devel
  - zlib
