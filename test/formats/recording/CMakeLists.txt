shmtrace_test(recording
  SOURCES encoding_test.cpp format_test.cpp outline_test.cpp
  LIBRARIES checked_events rapidcheck)
