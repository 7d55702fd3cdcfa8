shmtrace_library(
  SOURCES incident.cpp top_json.cpp top_text.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core analysis/common
    analysis/causes analysis/latency analysis/live capture/watch output/common output/text
    output/json)
