include(${CMAKE_CURRENT_LIST_DIR}/linked_libraries.cmake)

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(nanoflann REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf REQUIRED)
set_source_files_properties(src/io/hdf5/parallel_chunks.cpp PROPERTIES INCLUDE_DIRECTORIES ${LZF_INCLUDE_DIR})
set_source_files_properties(tests/cpp/readers/read_test.cpp PROPERTIES INCLUDE_DIRECTORIES "${HDF5_INCLUDE_DIRS}")
set_source_files_properties(src/io/image/jpeg2000.cpp PROPERTIES INCLUDE_DIRECTORIES "${openjpeg_INCLUDE_DIRS}")
find_path(HTTPLIB_INCLUDE_DIR httplib.h HINTS ${httplib_INCLUDE_DIRS} REQUIRED)
list(REMOVE_ITEM HTTPLIB_INCLUDE_DIR ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
set_source_files_properties(
  src/workflow/view_server.cpp
  PROPERTIES INCLUDE_DIRECTORIES "${HTTPLIB_INCLUDE_DIR}" COMPILE_OPTIONS "${httplib_CFLAGS_OTHER}")

set(PARCELLA_HEADER_LIBRARIES
    Eigen3::Eigen
    Boost::headers
    nanoflann::nanoflann
    FastFloat::fast_float
    nlohmann_json::nlohmann_json)
