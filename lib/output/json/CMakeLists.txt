shmtrace_library(
  SOURCES calls.cpp comparison.cpp events.cpp jsonl.cpp latency.cpp objects.cpp stalls.cpp
    summary.cpp
  USES base shared/catalog shared/filter_vm shared/filter model formats/segment formats/ftrace/live
    read/core symbols analysis/common analysis/causes analysis/stalls analysis/latency
    analysis/calls analysis/summary output/common
  PACKAGES nlohmann_json::nlohmann_json)
