shmtrace_library(
  SOURCES monitor.cpp roster.cpp
  USES base shared/catalog shared/filter_vm shared/filter base/output model formats/ftrace/text
    formats/table read/core read/input analysis/common analysis/causes analysis/latency
    analysis/live capture/record)
