shmtrace_test(watch
  SOURCES live_test.cpp replay_test.cpp)
shmtrace_test_program(watch watched_target watched_target.cpp)
