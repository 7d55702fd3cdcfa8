shmtrace_test(stalls
  SOURCES causes_test.cpp gaps_test.cpp stalls_test.cpp
  LIBRARIES shmtrace::shmtrace)
