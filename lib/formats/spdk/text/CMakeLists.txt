shmtrace_library(
  SOURCES line.cpp printed_source.cpp
  USES base shared/catalog model formats/spdk formats/ftrace/text)
