shmtrace_test(compatibility
  SOURCES abi_test.cpp files_test.cpp)
shmtrace_test_program(compatibility fixture_application fixture_application.c)
target_compile_options(fixture_application PRIVATE -O0 -finstrument-functions)
target_link_libraries(fixture_application PRIVATE shmtrace::functions Threads::Threads)
