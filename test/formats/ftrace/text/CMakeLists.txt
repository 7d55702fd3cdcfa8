shmtrace_test(kernel
  SOURCES dat_test.cpp forms_test.cpp merge_test.cpp real_text_test.cpp requests_test.cpp
    spdk_text_test.cpp stack_text_test.cpp text_test.cpp
  LIBRARIES test_spdk_writer)
