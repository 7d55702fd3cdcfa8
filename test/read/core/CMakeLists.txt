shmtrace_test(model
  SOURCES log_text_test.cpp waits_test.cpp merge_test.cpp tracker_test.cpp selection_test.cpp
  LIBRARIES rapidcheck)
