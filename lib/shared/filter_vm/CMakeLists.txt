shmtrace_library(filter_vm)
