find_package(CLI11 REQUIRED)
add_library(shmtrace_app STATIC)
shmtrace_connect(shmtrace_app
  SOURCES flags.cpp kernel_flags.cpp manual.cpp parse.cpp program.cpp saving.cpp summary.cpp
  USES base shared/catalog shared/filter_vm shared/filter base/output model formats/segment
    formats/recording formats/ftrace/text formats/ftrace/binary formats/ftrace/live formats/table
    read/core read/input analysis/summary output/common output/text
  PACKAGES PRIVATE CLI11::CLI11)
target_include_directories(shmtrace_app PUBLIC ${PROJECT_SOURCE_DIR}/apps)
target_compile_definitions(shmtrace_app PRIVATE SHMTRACE_VERSION="${PROJECT_VERSION}")
