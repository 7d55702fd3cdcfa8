shmtrace_library(
  SOURCES captures.cpp detector.cpp files.cpp history.cpp thresholds.cpp watch.cpp window.cpp
  USES base shared/catalog shared/filter_vm shared/filter base/output model formats/recording
    read/core capture/record)
