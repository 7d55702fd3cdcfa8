shmtrace_test(recording
  SOURCES format_test.cpp
  LIBRARIES checked_events rapidcheck)
