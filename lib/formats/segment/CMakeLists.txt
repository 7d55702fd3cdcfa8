find_package(Boost REQUIRED CONFIG)
shmtrace_library(
  SOURCES controller.cpp mapped_ring.cpp owner_table.cpp ring_lane.cpp segment_file.cpp
    segment_source.cpp small_lanes.cpp switch_states.cpp tracer_states.cpp
  USES base shared/catalog shared/filter_vm shared/filter shared/control model
  PACKAGES PRIVATE Boost::headers)
