shmtrace_library(
  SOURCES call_pass.cpp call_totals.cpp calls.cpp stacks.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core symbols)
