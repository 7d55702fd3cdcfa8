shmtrace_library(
  SOURCES field_value.cpp names.cpp
  USES base shared/catalog shared/filter model)
