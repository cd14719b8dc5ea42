# Everything the build needs, for machines without root. See docs/install.md.
name: parcella
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cli11
  - cmake
  - cpp-httplib
  - cxx-compiler
  - eigen
  - fast_float
  - fmt
  - gtest
  - hdf5
  - libboost-devel
  - libdeflate
  - libhwy
  - libiconv
  - libjpeg-turbo
  - liblzf
  - libpng
  - libtiff
  - make
  - nanoflann
  - ninja
  - nlohmann_json
  - openjpeg
  - pip
  - pkg-config
  - pugixml
  - python>=3.11
  - tbb-devel
  - time
  - zlib
