shmtrace_tool(shmtrace
  SOURCES clean.cpp diff.cpp dump.cpp events.cpp export.cpp functions.cpp graph.cpp info.cpp
    latency.cpp list.cpp main.cpp objects.cpp report.cpp snapshot.cpp stack.cpp stalls.cpp steer.cpp
    steering.cpp trace_flags.cpp watch.cpp
  USES base shared/catalog shared/filter_vm shared/filter shared/control base/output model
    formats/segment formats/recording formats/spdk formats/ftrace/text formats/ftrace/live
    formats/table read/core read/input symbols analysis/common analysis/causes analysis/stalls
    analysis/latency analysis/calls analysis/summary capture/record capture/watch output/common
    output/text output/json output/dump output/html output/perfetto)
