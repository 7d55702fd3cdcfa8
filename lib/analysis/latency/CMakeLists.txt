shmtrace_library(
  SOURCES diff.cpp grouping.cpp heat_map.cpp latency.cpp layers.cpp slowest.cpp tally.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core analysis/common
    analysis/causes analysis/stalls)
