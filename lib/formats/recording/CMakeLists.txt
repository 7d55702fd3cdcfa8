pkg_check_modules(compression REQUIRED IMPORTED_TARGET libzstd libxxhash)
pkg_check_modules(highway REQUIRED libhwy)  # Its headers alone.
shmtrace_library(
  SOURCES bit_slices.cpp chunk_file.cpp decoder.cpp directory.cpp encoder.cpp format.cpp
    outline_chunks.cpp packer.cpp planes.cpp recording_source.cpp rows.cpp used_owners.cpp
    writer.cpp
  USES base shared/catalog model
  PACKAGES Threads::Threads PRIVATE PkgConfig::compression)
# Highway compiles it once for each instruction set.
set_source_files_properties(planes.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR};${highway_INCLUDE_DIRS}")
