shmtrace_library(
  SOURCES file.cpp line_reader.cpp strings.cpp units.cpp)
