shmtrace_library(
  SOURCES output_file.cpp
  USES base)
