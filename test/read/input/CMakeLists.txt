shmtrace_test(input
  SOURCES discovery_test.cpp packed_test.cpp
  LIBRARIES test_spdk_writer)
