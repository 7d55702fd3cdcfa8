pkg_check_modules(compression REQUIRED IMPORTED_TARGET libzstd libxxhash)
shmtrace_library(recording shmtrace_model PRIVATE PkgConfig::compression)
