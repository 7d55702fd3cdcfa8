pkg_check_modules(tracecmd REQUIRED IMPORTED_TARGET libtracecmd>=1.3 libtraceevent>=1.3)
shmtrace_library(
  SOURCES dat_mending.cpp dat_parser.cpp dat_reader.cpp event_layout.cpp library.c print_format.cpp
  USES base shared/catalog model formats/ftrace/text
  PACKAGES PRIVATE PkgConfig::tracecmd)
