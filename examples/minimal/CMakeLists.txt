add_executable(minimal_c minimal.c)
target_link_libraries(minimal_c PRIVATE shmtrace::shmtrace)

add_executable(minimal_cpp minimal.cpp)
target_link_libraries(minimal_cpp PRIVATE shmtrace::shmtrace)
