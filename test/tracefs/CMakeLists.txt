shmtrace_test(tracefs)
