shmtrace_library(spdk shmtrace_model)
