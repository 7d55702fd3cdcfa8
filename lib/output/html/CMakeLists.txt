shmtrace_library(
  SOURCES charts.cpp findings.cpp html.cpp over_time.cpp report.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core analysis/common
    analysis/causes analysis/stalls analysis/latency analysis/why analysis/timeline output/common)
