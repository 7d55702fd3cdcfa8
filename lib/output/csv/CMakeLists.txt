shmtrace_library(
  SOURCES activity.cpp objects.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core analysis/common
    analysis/timeline output/common output/json)
