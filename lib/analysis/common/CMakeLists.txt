shmtrace_library(
  SOURCES distribution.cpp field_value.cpp
  USES base shared/catalog model)
