shmtrace_test(input test_spdk_writer)
