# These cap the address space, of which a sanitizer reserves terabytes.
if(NOT SHMTRACE_SANITIZE)
  shmtrace_test(limits
    SOURCES limits_test.cpp
    LIBRARIES shmtrace::shmtrace)
endif()
