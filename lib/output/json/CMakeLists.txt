shmtrace_library(
  SOURCES activity.cpp calls.cpp checks.cpp comparison.cpp events.cpp jsonl.cpp latency.cpp
    objects.cpp remote_calls.cpp stalls.cpp summary.cpp why.cpp
  USES base shared/catalog shared/filter_vm shared/filter model formats/segment formats/ftrace/live
    read/core symbols analysis/common analysis/causes analysis/stalls analysis/latency
    analysis/calls analysis/summary analysis/why analysis/timeline analysis/check output/common
  PACKAGES nlohmann_json::nlohmann_json)
