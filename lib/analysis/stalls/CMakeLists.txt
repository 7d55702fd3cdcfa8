find_library(SHMTRACE_CSV_LIBRARY csv REQUIRED)
shmtrace_library(
  SOURCES cells.cpp delays.cpp logged_stalls.cpp pauses.cpp ranking.cpp recent_pauses.cpp
    stall_log.cpp stalls.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core analysis/common
    analysis/causes
  PACKAGES PRIVATE ${SHMTRACE_CSV_LIBRARY})
