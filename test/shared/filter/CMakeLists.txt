shmtrace_test(filter
  SOURCES language_test.cpp selection_test.cpp
  LIBRARIES shmtrace::shmtrace rapidcheck)
