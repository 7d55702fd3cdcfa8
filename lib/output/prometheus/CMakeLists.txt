pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-pull)
find_library(civetweb_LIBRARY civetweb-cpp REQUIRED)  # Its web server, for the cause of a failure.
shmtrace_library(
  SOURCES endpoint.cpp metrics.cpp
  USES base shared/catalog model analysis/live output/common
  PACKAGES PRIVATE PkgConfig::prometheus ${civetweb_LIBRARY})
