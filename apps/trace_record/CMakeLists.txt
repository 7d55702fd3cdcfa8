shmtrace_tool(shmtrace_record
  SOURCES child.cpp descendants.cpp main.cpp options.cpp session.cpp
  USES base shared/catalog shared/filter base/output model formats/recording formats/ftrace/text
    formats/table read/input capture/record)
