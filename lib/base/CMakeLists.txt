shmtrace_library(
  SOURCES file.cpp line_reader.cpp stream_write.cpp strings.cpp units.cpp)
