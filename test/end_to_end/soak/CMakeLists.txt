shmtrace_test(soak
  SOURCES soak_test.cpp
  LIBRARIES checked_events)
