# The headers, the libraries' CMake package and their pkg-config files.

include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/shmtrace)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/shmtrace TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(EXPORT shmtrace NAMESPACE shmtrace:: FILE shmtrace-targets.cmake DESTINATION ${package_directory})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/shmtrace-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES
  ${PROJECT_SOURCE_DIR}/cmake/shmtrace-config.cmake
  ${PROJECT_BINARY_DIR}/shmtrace-config-version.cmake
  DESTINATION ${package_directory})

# Relative to the file's own place, so that `cmake --install --prefix` and moved trees work.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
  BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR} OUTPUT_VARIABLE include_from_lib)
foreach(name shmtrace.pc shmtrace-functions.pc)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/${name}.in ${PROJECT_BINARY_DIR}/${name} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
