pkg_check_modules(LIBURING REQUIRED IMPORTED_TARGET GLOBAL liburing)

# Builds the example as the program NAME, so that another directory can build it with other flags.
function(shmtrace_add_storage_target name)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/*.cpp)
  add_executable(${name} ${sources})
  # shmtrace_base only parses the sizes and times on the command line.
  target_link_libraries(${name} PRIVATE shmtrace::shmtrace shmtrace_base PkgConfig::LIBURING)
endfunction()

shmtrace_add_storage_target(storage_target)

shmtrace_add_storage_target(storage_target_instrumented)
target_link_libraries(storage_target_instrumented PRIVATE shmtrace::functions)
# Either leaves out the standard library's small functions, which would drown the rest.
target_compile_options(storage_target_instrumented PRIVATE
  "$<$<CXX_COMPILER_ID:GNU>:-finstrument-functions;-finstrument-functions-exclude-file-list=/c++/>"
  "$<$<CXX_COMPILER_ID:Clang>:-finstrument-functions-after-inlining>")
