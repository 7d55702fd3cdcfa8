shmtrace_test(filter shmtrace::shmtrace rapidcheck)
