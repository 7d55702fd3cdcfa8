shmtrace_library(
  SOURCES buffer.cpp function_printer.cpp kernel_printer.cpp latency_words.cpp series.cpp sink.cpp
    why_words.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core symbols analysis/common
    analysis/causes analysis/latency analysis/why analysis/timeline)
