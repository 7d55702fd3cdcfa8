shmtrace_library(
  SOURCES objects.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core output/common output/json)
