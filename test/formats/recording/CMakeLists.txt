pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
shmtrace_test(recording
  SOURCES encoding_test.cpp format_test.cpp outline_test.cpp
  LIBRARIES checked_events rapidcheck PkgConfig::highway)
