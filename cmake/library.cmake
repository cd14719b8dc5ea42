# Most of a file's compile time goes to its headers, so a folder's files are compiled as one.
# Their private names must therefore differ. Highway's kernels include themselves, and stay apart.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PARCELLA_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    file(STRINGS ${source} includes_itself REGEX "foreach_target")
    if(NOT includes_itself)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# For code that runs once a run, not once a cell.
function(compile_as_cold_code target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  compile_by_folder(${target})
endfunction()

file(GLOB_RECURSE hot_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER hot_sources EXCLUDE REGEX "/src/cli/[^/]*$")
# Whole folders, and the files of others that only arrange or describe the work.
set(cold_files
    cohort/.* store/.* workflow/.* .*/options
    core/journal core/record core/system
    analysis/compare analysis/design analysis/evaluate analysis/replicates analysis/significance
    methods/naming methods/partition/hierarchy methods/partition/partition methods/partition/within
    methods/sgae/sgae methods/extension/edit_reference methods/extension/extension
    io/files io/anndata/.* io/hdf5/hdf5 io/hdf5/write io/tiff/tiff_file
    readers/column_roles readers/detect readers/imaging_tables readers/input readers/join_alike
    readers/marker_lists readers/marks readers/measurement_names readers/plain_tables readers/read
    readers/sample_sheet readers/steinbock readers/tissue_images readers/visium readers/xenium
    report/annotations report/backdrops report/labels report/methods_text report/report report/tables)
list(JOIN cold_files "|" cold_pattern)
set(cold_pattern "/src/(${cold_pattern})\\.cpp$")
set(cold_sources ${hot_sources})
list(FILTER cold_sources INCLUDE REGEX ${cold_pattern})
list(FILTER hot_sources EXCLUDE REGEX ${cold_pattern})

add_library(parcella_cold OBJECT ${cold_sources})
compile_as_cold_code(parcella_cold)
add_library(parcella STATIC ${hot_sources})
target_sources(parcella PRIVATE $<TARGET_OBJECTS:parcella_cold>)
compile_by_folder(parcella)
add_library(parcella::parcella ALIAS parcella)

foreach(part parcella parcella_cold)
  target_compile_features(${part} PUBLIC cxx_std_23)
  target_include_directories(
    ${part}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
    PRIVATE src)
  target_link_libraries(${part} PUBLIC fmt::fmt PRIVATE ${PARCELLA_LINKED_LIBRARIES})
  foreach(header_library IN LISTS PARCELLA_HEADER_LIBRARIES)
    target_link_libraries(${part} PRIVATE $<BUILD_INTERFACE:${header_library}>)
  endforeach()
  # The kernels keep vectors in arrays, which instruction sets of unknown width do not allow.
  target_compile_definitions(
    ${part}
    PRIVATE PARCELLA_VERSION="${PROJECT_VERSION}"
            "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
endforeach()

include(${CMAKE_CURRENT_LIST_DIR}/embed_page.cmake)

# bench/libraries.py builds and loads it.
add_library(parcella_bench MODULE EXCLUDE_FROM_ALL bench/libraries.cpp)
target_include_directories(parcella_bench PRIVATE src)
target_link_libraries(parcella_bench PRIVATE parcella HDF5::HDF5)
