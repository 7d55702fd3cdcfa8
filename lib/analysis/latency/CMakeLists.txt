shmtrace_library(
  SOURCES analysis.cpp diff.cpp grouping.cpp heat_map.cpp layers.cpp relatives.cpp remote_calls.cpp
    slowest.cpp tally.cpp timelines.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core analysis/common
    analysis/causes)
