shmtrace_test(kernel
  SOURCES merge_test.cpp real_text_test.cpp stack_text_test.cpp text_test.cpp
  LIBRARIES test_spdk_writer)
