pkg_check_modules(tracefs REQUIRED IMPORTED_TARGET libtracefs>=1.2 libtraceevent>=1.3)
shmtrace_library(
  SOURCES clock_bridge.cpp cpu_buffer.cpp cpu_lane.cpp decoder.cpp event_choice.cpp graph_tracer.cpp
    instance.cpp interrupts.cpp kernel_source.cpp library.c session.cpp stack_tracer.cpp
    task_names.cpp
  USES base shared/catalog shared/filter_vm model formats/ftrace/binary formats/ftrace/requests
  PACKAGES PRIVATE PkgConfig::tracefs)
