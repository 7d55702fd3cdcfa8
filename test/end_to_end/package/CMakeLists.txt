# These build small programs against the installed tree, which a sanitizer's runtime would not suit.
if(NOT SHMTRACE_SANITIZE)
  shmtrace_test(package
    SOURCES headers_test.cpp install_test.cpp)
endif()
