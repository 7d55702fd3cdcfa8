shmtrace_test(output shmtrace::shmtrace)
