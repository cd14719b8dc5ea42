cmake_minimum_required(VERSION 3.22)
project(parcella VERSION 0.1.0 DESCRIPTION "Tissue domains in spatial omics data" LANGUAGES C CXX)

option(PARCELLA_TESTS "Build the C++ tests" OFF)
option(PARCELLA_PYTHON "Build the Python extension module" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-math-errno)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(parcella STATIC ${library_sources})
add_library(parcella::parcella ALIAS parcella)
target_compile_features(parcella PUBLIC cxx_std_20)
target_include_directories(
  parcella
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE src)
target_link_libraries(parcella PUBLIC fmt::fmt PRIVATE ${PARCELLA_LINKED_LIBRARIES})
foreach(header_library IN LISTS PARCELLA_HEADER_LIBRARIES)
  target_link_libraries(parcella PRIVATE $<BUILD_INTERFACE:${header_library}>)
endforeach()
# The kernels keep vectors in arrays, which instruction sets of unknown width do not allow.
target_compile_definitions(
  parcella
  PRIVATE PARCELLA_VERSION="${PROJECT_VERSION}"
          "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

include(cmake/embed_page.cmake)

# The commands are a library of their own so that the Python package can run them too.
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.cpp)
list(FILTER command_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(parcella_commands STATIC ${command_sources})
target_include_directories(parcella_commands PUBLIC src)
target_link_libraries(parcella_commands PUBLIC parcella PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(parcella_command src/cli/main.cpp)
set_target_properties(parcella_command PROPERTIES OUTPUT_NAME parcella)
target_link_libraries(parcella_command PRIVATE parcella_commands)

if(PARCELLA_PYTHON)
  include(cmake/python.cmake)
endif()

if(PARCELLA_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/cpp/*.cpp)
  add_executable(parcella_tests ${test_sources})
  target_include_directories(parcella_tests PRIVATE src tests/cpp)
  target_link_libraries(parcella_tests PRIVATE parcella GTest::gtest_main)
  target_compile_options(parcella_tests PRIVATE -O1)
  include(GoogleTest)
  gtest_discover_tests(parcella_tests DISCOVERY_MODE PRE_TEST)
endif()

include(cmake/install.cmake)
