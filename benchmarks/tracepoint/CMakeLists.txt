add_library(tracepoint_loops STATIC loops.c loops.cpp)
target_include_directories(tracepoint_loops PUBLIC .)
target_link_libraries(tracepoint_loops PUBLIC shmtrace::shmtrace)
# As most applications are built. Aligned, so that a loop's place does not decide its speed.
target_compile_options(tracepoint_loops PRIVATE -O2 -falign-functions=64 -falign-loops=32)

add_executable(tracepoint_benchmark main.cpp)
target_link_libraries(tracepoint_benchmark PRIVATE tracepoint_loops benchmark::benchmark)
add_executable(tracepoint_loop run_loop.cpp)
target_link_libraries(tracepoint_loop PRIVATE tracepoint_loops)
