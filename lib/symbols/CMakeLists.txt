pkg_check_modules(libdw REQUIRED IMPORTED_TARGET GLOBAL libdw libelf)
shmtrace_library(symbols shmtrace_model PRIVATE PkgConfig::libdw)
