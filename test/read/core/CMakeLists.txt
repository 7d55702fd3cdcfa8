shmtrace_test(model
  SOURCES merge_test.cpp tracker_test.cpp selection_test.cpp)
