pkg_check_modules(hashing REQUIRED IMPORTED_TARGET libxxhash)
shmtrace_library(
  SOURCES awaited.cpp connections.cpp family.cpp gaps.cpp index.cpp index_cache.cpp merge.cpp
    outlines.cpp pass.cpp pass_by_process.cpp pending_waits.cpp query.cpp reader.cpp
    remote_parents.cpp scopes.cpp seeking.cpp selector.cpp sorted_lane.cpp split_parents.cpp
    time_bound.cpp tracker.cpp tracker_links.cpp tracker_order.cpp tracker_rules.cpp
    tracker_state.cpp
  USES base shared/catalog shared/filter_vm shared/filter model
  PACKAGES PkgConfig::hashing Threads::Threads)
