shmtrace_library(
  SOURCES file.cpp line_reader.cpp setting.cpp stream_write.cpp strings.cpp units.cpp)
