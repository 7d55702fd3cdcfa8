pkg_check_modules(LIBURING REQUIRED IMPORTED_TARGET GLOBAL liburing)

# Builds the example as the program NAME.
function(shmtrace_add_storage_target name)
  add_executable(${name}
    bdev.cpp device.cpp disk.cpp faults.cpp main.cpp options.cpp poller.cpp queue.cpp)
  target_link_libraries(${name} PRIVATE shmtrace::shmtrace PkgConfig::LIBURING)
  shmtrace_use(${name} base)  # Only to parse the sizes and times on the command line.
endfunction()

shmtrace_add_storage_target(storage_target)

shmtrace_add_storage_target(storage_target_instrumented)
target_link_libraries(storage_target_instrumented PRIVATE shmtrace::functions)
# Either leaves out the standard library's small functions, which would drown the rest.
target_compile_options(storage_target_instrumented PRIVATE
  "$<$<CXX_COMPILER_ID:GNU>:-finstrument-functions;-finstrument-functions-exclude-file-list=/c++/>"
  "$<$<CXX_COMPILER_ID:Clang>:-finstrument-functions-after-inlining>")
