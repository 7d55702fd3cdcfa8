shmtrace_tool(shmtrace
  SOURCES check.cpp clean.cpp diff.cpp dump.cpp events.cpp export.cpp functions.cpp graph.cpp
    info.cpp latency.cpp list.cpp main.cpp metrics.cpp objects.cpp report.cpp screen.cpp
    snapshot.cpp stack.cpp stalls.cpp steer.cpp steering.cpp timeline.cpp top.cpp trace_flags.cpp
    watch.cpp why.cpp
  USES base shared/catalog shared/filter_vm shared/filter shared/control base/output model
    formats/segment formats/recording formats/ftrace/text formats/ftrace/live formats/table
    read/core read/input read/set symbols analysis/common analysis/causes analysis/stalls
    analysis/latency analysis/calls analysis/summary analysis/why analysis/timeline analysis/check
    analysis/live capture/record capture/live capture/watch output/common output/text output/json
    output/csv output/arrow output/dump output/html output/perfetto output/live output/prometheus)
