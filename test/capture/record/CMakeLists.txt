shmtrace_test(record
  SOURCES recorder_test.cpp saving_test.cpp
  LIBRARIES checked_events rapidcheck)
add_dependencies(record_test static_lifetimes)
