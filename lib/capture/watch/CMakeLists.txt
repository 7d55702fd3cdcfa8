shmtrace_library(
  SOURCES captures.cpp commands.cpp detector.cpp event_matcher.cpp files.cpp history.cpp
    thresholds.cpp watch.cpp watcher.cpp window.cpp
  USES base shared/catalog shared/filter_vm shared/filter base/output model formats/recording
    formats/ftrace/text formats/table read/core read/input capture/record capture/live)
