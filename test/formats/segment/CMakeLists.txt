shmtrace_test(segment checked_events)
