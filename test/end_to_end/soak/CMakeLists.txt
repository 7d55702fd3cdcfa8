shmtrace_test(soak checked_events)
