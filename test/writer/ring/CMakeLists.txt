shmtrace_test(ring checked_events rapidcheck)
