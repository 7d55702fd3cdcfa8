shmtrace_library(
  SOURCES vm.cpp)
