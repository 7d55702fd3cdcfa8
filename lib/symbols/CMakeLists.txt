pkg_check_modules(libdw REQUIRED IMPORTED_TARGET GLOBAL libdw libelf)
shmtrace_library(
  SOURCES binary.cpp collector.cpp module_files.cpp symbols.cpp
  USES base shared/catalog base/output model
  PACKAGES PRIVATE PkgConfig::libdw)
