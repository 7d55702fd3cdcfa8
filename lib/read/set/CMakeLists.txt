shmtrace_library(
  SOURCES alignment.cpp base_clocks.cpp call_fit.cpp call_spans.cpp clock_fit.cpp first_events.cpp
    open_set.cpp retimed_source.cpp wire_join.cpp wire_runs.cpp
  USES base shared/catalog shared/filter_vm shared/filter model formats/ftrace/text formats/table
    read/core read/input
  PACKAGES fmt::fmt)
