shmtrace_test(tracefs
  SOURCES tracefs_test.cpp)
