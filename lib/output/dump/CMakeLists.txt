shmtrace_library(
  SOURCES dump.cpp objects.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core analysis/common
    output/common output/text output/json output/csv output/arrow
  PACKAGES Threads::Threads)
