# A project of its own, which `make test` builds against the installed library.
cmake_minimum_required(VERSION 4.4)
project(uses_parcella CXX)
find_package(parcella REQUIRED)
add_executable(uses_parcella main.cpp)
target_link_libraries(uses_parcella PRIVATE parcella::parcella)
add_executable(runs_cohort cohort.cpp)
target_link_libraries(runs_cohort PRIVATE parcella::parcella)
