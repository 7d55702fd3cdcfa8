# It links no hooks of its own, so that glibc's, ours and uftrace's meet the same code.
add_executable(calls_benchmark calls.c main.cpp)
target_link_libraries(calls_benchmark PRIVATE shmtrace_headers benchmark::benchmark)
target_compile_options(calls_benchmark PRIVATE -O2 -falign-functions=64
  $<$<COMPILE_LANGUAGE:C>:-finstrument-functions>)
add_dependencies(calls_benchmark shmtrace_functions)
