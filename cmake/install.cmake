include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/parcella)

install(TARGETS parcella_command COMPONENT native)
install(TARGETS parcella EXPORT parcella_targets COMPONENT native)
install(DIRECTORY include/parcella TYPE INCLUDE COMPONENT native)
install(EXPORT parcella_targets NAMESPACE parcella:: DESTINATION ${package_folder} COMPONENT native)
write_basic_package_version_file(parcellaConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(
  FILES cmake/parcellaConfig.cmake cmake/linked_libraries.cmake
        ${PROJECT_BINARY_DIR}/parcellaConfigVersion.cmake
  DESTINATION ${package_folder}
  COMPONENT native)
