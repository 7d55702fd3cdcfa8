shmtrace_library(
  SOURCES comparison.cpp events.cpp graph.cpp graph_totals.cpp latency.cpp stacks.cpp stalls.cpp
    table.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core symbols analysis/common
    analysis/causes analysis/stalls analysis/latency analysis/calls output/common)
