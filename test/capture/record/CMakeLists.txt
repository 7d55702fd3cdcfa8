shmtrace_test(record
  SOURCES command_test.cpp owners_test.cpp processes_test.cpp recorder_test.cpp saving_test.cpp
  LIBRARIES checked_events rapidcheck test_spdk_writer)
add_dependencies(record_test static_lifetimes)
shmtrace_test_program(record recorded_program recorded_program.cpp)
shmtrace_test_program(record family_program family_program.cpp)
target_link_libraries(recorded_program PRIVATE test_spdk_writer)
