shmtrace_library(
  SOURCES trace_summary.cpp tracepoint_list.cpp
  USES base shared/catalog shared/filter_vm shared/filter model formats/segment formats/ftrace/live
    read/core)
