# The readers alone, under libFuzzer and the sanitizers. run.sh builds and runs it.
cmake_minimum_required(VERSION 4.4)
project(parcella_fuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
get_filename_component(root ${PROJECT_SOURCE_DIR} DIRECTORY)
include(${root}/cmake/dependencies.cmake)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${sanitizers} -fsanitize=fuzzer-no-link)
add_link_options(${sanitizers} -fsanitize=fuzzer)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/core/*.cpp ${root}/src/io/*.cpp ${root}/src/readers/*.cpp)
list(FILTER sources EXCLUDE REGEX "/linear_algebra\\.cpp$") # Slow to compile, and no reader needs it.
add_library(readers STATIC ${sources})
target_include_directories(readers PUBLIC ${root}/include ${root}/src ${LZF_INCLUDE_DIR})
target_compile_definitions(readers PRIVATE PARCELLA_VERSION="fuzz" HWY_COMPILE_ONLY_STATIC)
target_link_libraries(readers PUBLIC fmt::fmt ${PARCELLA_LINKED_LIBRARIES} ${PARCELLA_HEADER_LIBRARIES})

foreach(parser table tiff matrix_market geojson hdf5_chunks)
  add_executable(${parser} ${parser}.cpp)
  target_link_libraries(${parser} PRIVATE readers)
endforeach()
