shmtrace_test(input
  SOURCES clocks_test.cpp discovery_test.cpp packed_test.cpp sets_test.cpp
  LIBRARIES test_spdk_writer)
