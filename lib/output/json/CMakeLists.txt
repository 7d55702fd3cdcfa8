shmtrace_library(
  SOURCES calls.cpp comparison.cpp events.cpp jsonl.cpp latency.cpp stalls.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core symbols analysis/common
    analysis/causes analysis/stalls analysis/latency analysis/calls output/common
  PACKAGES nlohmann_json::nlohmann_json)
