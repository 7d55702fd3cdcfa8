shmtrace_library(
  SOURCES live_tally.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core analysis/common
    analysis/causes analysis/latency)
