add_executable(follow_delay follow_delay.cpp)
target_link_libraries(follow_delay PRIVATE shmtrace::shmtrace)
shmtrace_use(follow_delay base)
