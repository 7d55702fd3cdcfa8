shmtrace_test(stalls shmtrace::shmtrace)
