shmtrace_library(
  SOURCES family.cpp gaps.cpp merge.cpp query.cpp reader.cpp selector.cpp sorted_lane.cpp
    time_bound.cpp tracker.cpp
  USES base shared/catalog shared/filter_vm shared/filter model)
