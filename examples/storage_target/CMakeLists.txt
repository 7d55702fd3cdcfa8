pkg_check_modules(LIBURING REQUIRED IMPORTED_TARGET GLOBAL liburing)

# Builds the example as the program NAME, so that another directory can build it with other flags.
function(shmtrace_add_storage_target name)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/*.cpp)
  add_executable(${name} ${sources})
  # shmtrace_base only parses the sizes and times on the command line.
  target_link_libraries(${name} PRIVATE shmtrace::shmtrace shmtrace_base PkgConfig::LIBURING)
endfunction()

shmtrace_add_storage_target(storage_target)
