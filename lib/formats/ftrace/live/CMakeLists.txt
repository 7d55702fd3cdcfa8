pkg_check_modules(tracefs REQUIRED IMPORTED_TARGET libtracefs libtraceevent)
shmtrace_library(tracefs shmtrace_model PRIVATE PkgConfig::tracefs fmt::fmt)
