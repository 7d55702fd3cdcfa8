shmtrace_library(
  SOURCES charts.cpp html.cpp report.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core analysis/common
    analysis/causes analysis/stalls analysis/latency output/common)
