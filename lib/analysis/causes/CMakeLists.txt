shmtrace_library(
  SOURCES causes.cpp cpu_timeline.cpp held_spans.cpp spans.cpp sweep.cpp tally.cpp
  USES base shared/catalog shared/filter model read/core)
