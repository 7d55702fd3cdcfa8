shmtrace_library(
  SOURCES clock_options.cpp cpu_lanes.cpp event_line.cpp event_table.cpp event_writer.cpp fields.cpp
    graph_line.cpp open_calls.cpp pairs.cpp patterns.cpp saved_clock.cpp saved_source.cpp
    stack_text.cpp text_parser.cpp wrapping.cpp
  USES base shared/catalog model)
