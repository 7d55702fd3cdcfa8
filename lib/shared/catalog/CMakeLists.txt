shmtrace_library(
  SOURCES description.cpp entries.cpp
  USES base)
