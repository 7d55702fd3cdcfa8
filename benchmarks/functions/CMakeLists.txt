# It links no hooks of its own, so that glibc's, ours and uftrace's meet the same code.
add_executable(calls_benchmark calls.c)
target_link_libraries(calls_benchmark PRIVATE shmtrace_headers)
target_compile_options(calls_benchmark PRIVATE -O2 -finstrument-functions -falign-functions=64)
add_dependencies(calls_benchmark shmtrace_functions)
