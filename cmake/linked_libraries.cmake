# What the static library links. The installed package reads this file too.
enable_language(C) # FindHDF5 compiles a C program.
find_package(fmt 9 REQUIRED)
find_package(TBB REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
find_package(TIFF REQUIRED)
find_package(pugixml REQUIRED)
find_package(Iconv REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
pkg_check_modules(openjpeg REQUIRED libopenjp2)
# Debian ships cpp-httplib compiled; conda-forge ships the header alone, with nothing to link.
pkg_check_modules(httplib QUIET cpp-httplib)

set(PARCELLA_LINKED_LIBRARIES
    TBB::tbb
    HDF5::HDF5
    ZLIB::ZLIB
    PkgConfig::deflate
    ${LZF_LIBRARY}
    TIFF::TIFF
    ${PNG_LIBRARIES}
    ${JPEG_LIBRARIES}
    ${openjpeg_LINK_LIBRARIES}
    ${httplib_LINK_LIBRARIES}
    pugixml::pugixml
    Iconv::Iconv
    PkgConfig::highway)
