find_package(tsl-robin-map REQUIRED)
shmtrace_library(
  SOURCES accounts.cpp cpu_map.cpp distribution.cpp event.cpp ledger.cpp life.cpp log_text.cpp
    metadata.cpp number_names.cpp owner_archive.cpp owners.cpp problems.cpp record.cpp schema.cpp
    spool.cpp trace_info.cpp
  USES base shared/catalog shared/filter_vm shared/filter
  PACKAGES fmt::fmt tsl::robin_map)
