pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
shmtrace_library(input shmtrace_segment shmtrace_recording shmtrace_spdk shmtrace_kernel
  PRIVATE PkgConfig::archive)
