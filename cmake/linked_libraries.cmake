# What the static library links. The installed package reads this file too.
enable_language(C) # FindHDF5 compiles a C program.
find_package(fmt 9 REQUIRED)
find_package(TBB REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)

set(PARCELLA_LINKED_LIBRARIES
    TBB::tbb
    HDF5::HDF5
    ZLIB::ZLIB
    PkgConfig::highway)
