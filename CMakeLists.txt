cmake_minimum_required(VERSION 4.4)
project(parcella VERSION 0.2.0 DESCRIPTION "Tissue domains in spatial omics data" LANGUAGES C CXX)

option(PARCELLA_TESTS "Build the C++ tests" OFF)
option(PARCELLA_UNITY "Compile each folder as one file: faster at first, slower after an edit" ON)
option(PARCELLA_PYTHON "Build the Python extension module" OFF)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Parcella needs GCC 16, and this is ${CMAKE_CXX_COMPILER_VERSION}; "
                      "set CXX, or use the environment of environment.yml (see docs/install.md)")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-math-errno)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

include(cmake/library.cmake)

# The commands are a library of their own so that the Python package can run them too.
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.cpp)
list(FILTER command_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(parcella_commands STATIC ${command_sources})
target_include_directories(parcella_commands PUBLIC src)
target_link_libraries(parcella_commands PUBLIC parcella PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
compile_as_cold_code(parcella_commands)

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
  compile_as_cold_code(parcella_tests)
  include(GoogleTest)
  gtest_discover_tests(parcella_tests DISCOVERY_MODE PRE_TEST)
endif()

include(cmake/install.cmake)
