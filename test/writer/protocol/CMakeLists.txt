if(NOT SHMTRACE_SANITIZE)
  shmtrace_test(protocol
    SOURCES protocol_test.cpp)
endif()
