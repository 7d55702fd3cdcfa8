shmtrace_library(
  SOURCES decoder.cpp geometry.cpp laps.cpp live_source.cpp liveness.cpp still_source.cpp tables.cpp
  USES base shared/catalog model)
