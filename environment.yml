# Everything the build needs, for machines without root. See docs/install.md.
name: parcella
channels:
  - conda-forge
dependencies:
  - cli11
  - cmake>=4.4
  - cpp-httplib
  - eigen
  - fast_float
  - fmt
  - gcc>=16
  - gtest
  - gxx>=16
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
