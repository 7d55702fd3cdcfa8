shmtrace_library(
  SOURCES comparison.cpp events.cpp graph.cpp graph_totals.cpp latency.cpp objects.cpp stacks.cpp
    stalls.cpp summary.cpp table.cpp
  USES base shared/catalog shared/filter_vm shared/filter model formats/segment formats/ftrace/live
    read/core symbols analysis/common analysis/causes analysis/stalls analysis/latency
    analysis/calls analysis/summary output/common)
