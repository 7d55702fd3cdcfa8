pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive libzstd zlib)
shmtrace_library(
  SOURCES arrivals.cpp decompress.cpp discovery.cpp gap_screen.cpp gap_search.cpp inferred_gaps.cpp
    newcomers.cpp open.cpp unpack.cpp witness.cpp
  USES base shared/catalog shared/filter_vm shared/filter base/output model formats/ftrace/text
    formats/table read/core
  PACKAGES PRIVATE PkgConfig::archive)
