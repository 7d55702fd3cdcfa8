find_package(tsl-robin-map REQUIRED)
shmtrace_library(model shmtrace_filter fmt::fmt tsl::robin_map)
