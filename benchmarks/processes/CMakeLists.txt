add_executable(interleaved interleaved.cpp)
target_link_libraries(interleaved PRIVATE shmtrace::shmtrace)
