shmtrace_library(
  SOURCES check.cpp limit.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core analysis/common
    analysis/causes analysis/latency)
