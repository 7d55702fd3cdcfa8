shmtrace_test(watch)
shmtrace_test_program(watch watched_target watched_target.cpp)
