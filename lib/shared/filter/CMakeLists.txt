shmtrace_library(
  SOURCES compiler.cpp event_list.cpp expression.cpp lcore_set.cpp
  USES base shared/catalog shared/filter_vm)
