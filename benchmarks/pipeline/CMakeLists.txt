add_executable(workload workload.cpp)
target_link_libraries(workload PRIVATE shmtrace::shmtrace)
