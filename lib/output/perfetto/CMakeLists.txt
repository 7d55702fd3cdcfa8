shmtrace_library(
  SOURCES calls.cpp canvas.cpp file.cpp gauges.cpp kernel.cpp objects.cpp perfetto.cpp stalls.cpp
    waits.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core symbols analysis/common
    analysis/causes analysis/stalls analysis/calls output/common)
