shmtrace_library(
  SOURCES area.cpp panel.cpp rules.cpp tracers.cpp trigger.cpp
  USES base shared/catalog shared/filter_vm shared/filter)
