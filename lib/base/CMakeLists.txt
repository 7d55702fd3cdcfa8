shmtrace_library(base)
