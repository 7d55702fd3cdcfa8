pkg_check_modules(compression REQUIRED IMPORTED_TARGET libzstd libxxhash)
shmtrace_library(
  SOURCES chunk_file.cpp directory.cpp format.cpp recording_source.cpp transform.cpp used_owners.cpp
    writer.cpp
  USES base shared/catalog model
  PACKAGES PRIVATE PkgConfig::compression)
