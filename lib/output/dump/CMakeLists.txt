shmtrace_library(
  SOURCES dump.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core output/common output/text
    output/json
  PACKAGES Threads::Threads)
