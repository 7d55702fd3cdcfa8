pkg_check_modules(tracefs REQUIRED IMPORTED_TARGET libtracefs>=1.2 libtraceevent>=1.3)
shmtrace_library(
  SOURCES cpu_buffer.cpp cpu_lane.cpp decoder.cpp event_choice.cpp graph_tracer.cpp instance.cpp
    interrupts.cpp kernel_source.cpp library.c session.cpp stack_tracer.cpp task_names.cpp
  USES base shared/catalog shared/filter_vm model
  PACKAGES PRIVATE PkgConfig::tracefs)
