shmtrace_library(
  SOURCES awaited.cpp connections.cpp family.cpp gaps.cpp merge.cpp pending_waits.cpp query.cpp
    reader.cpp scopes.cpp selector.cpp sorted_lane.cpp time_bound.cpp tracker.cpp tracker_links.cpp
  USES base shared/catalog shared/filter_vm shared/filter model)
