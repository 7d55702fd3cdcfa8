shmtrace_test(segment
  SOURCES damage_test.cpp
  LIBRARIES checked_events)
