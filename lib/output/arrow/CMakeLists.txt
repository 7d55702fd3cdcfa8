find_path(flatbuffers_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)  # Its headers alone.
shmtrace_library(
  SOURCES arguments.cpp column.cpp events.cpp objects.cpp stream.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core symbols output/common)
target_include_directories(shmtrace_output_arrow SYSTEM PRIVATE ${flatbuffers_INCLUDE_DIR})
