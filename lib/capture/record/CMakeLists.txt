shmtrace_library(
  SOURCES recorder.cpp snapshot.cpp
  USES base shared/catalog shared/filter_vm shared/filter model formats/recording read/core symbols)
