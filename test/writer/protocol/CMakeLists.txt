if(NOT SHMTRACE_SANITIZE)
  shmtrace_test(protocol)
endif()
