shmtrace_test(model
  SOURCES merge_test.cpp objects_test.cpp selection_test.cpp)
