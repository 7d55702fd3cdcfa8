shmtrace_library(
  SOURCES clock_options.cpp cpu_lanes.cpp event_line.cpp event_table.cpp fields.cpp graph_line.cpp
    open_calls.cpp stack_text.cpp text_clock.cpp text_parser.cpp text_source.cpp
  USES base shared/catalog model)
