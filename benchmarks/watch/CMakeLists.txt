add_executable(paced_target paced_target.cpp)
target_link_libraries(paced_target PRIVATE shmtrace::shmtrace)
