shmtrace_library(
  SOURCES activity.cpp layer_series.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core analysis/common)
