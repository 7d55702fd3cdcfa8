shmtrace_library(
  SOURCES matcher.cpp requests.cpp
  USES base shared/catalog model formats/ftrace/text)
