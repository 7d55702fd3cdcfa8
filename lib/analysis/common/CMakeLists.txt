shmtrace_library(
  SOURCES field_value.cpp names.cpp owner_labels.cpp
  USES base shared/catalog shared/filter model read/core)
