shmtrace_test(ring
  SOURCES ring_test.cpp
  LIBRARIES checked_events rapidcheck)
