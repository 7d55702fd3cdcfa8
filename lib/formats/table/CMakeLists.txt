shmtrace_library(
  SOURCES table.cpp
  USES base shared/catalog shared/control model formats/segment formats/recording formats/spdk
    formats/ftrace/text formats/ftrace/binary formats/ftrace/requests formats/spdk/text)
