shmtrace_test(guest ALONE
  SOURCES guest_test.cpp)
add_dependencies(guest_test storage_target steered_application)
