shmtrace_test(model)
