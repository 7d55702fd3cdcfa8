shmtrace_test(control
  SOURCES commands_test.cpp in_process_test.cpp
  LIBRARIES shmtrace::shmtrace)
target_sources(control_test PRIVATE application.cpp)
shmtrace_test_program(control steered_application steered_application.cpp)
shmtrace_test_program(control steered_from_c steered_from_c.c)

# A swap makes some 25,000 atomic accesses, and ThreadSanitizer takes a lock for each.
if(SHMTRACE_SANITIZE MATCHES thread)
  target_compile_definitions(control_test PRIVATE FILTER_SWAPS=2000)
else()
  target_compile_definitions(control_test PRIVATE FILTER_SWAPS=100000)
endif()
if(SHMTRACE_SANITIZE)
  target_compile_options(shmtrace_shared_control PRIVATE -O2)
endif()
