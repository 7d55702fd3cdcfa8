find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Makes SOURCES one program, whose tests carry the label NAME.
# CTest runs each test in a process of its own, so each may start a tracer.
# LIBRARIES are linked besides the layers. ALONE is for tests that need the processors to themselves.
function(shmtrace_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test ALONE "" "SOURCES;LIBRARIES")
  add_executable(${name}_test ${test_SOURCES})
  target_link_libraries(${name}_test PRIVATE test_support GTest::gtest_main ${test_LIBRARIES})
  target_compile_options(${name}_test PRIVATE -O0)  # They take longer to optimise than to run.
  shmtrace_precompile(${name}_test tests)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin)
  add_dependencies(${name}_test shmtrace shmtrace_record)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${name} TIMEOUT 300 RUN_SERIAL ${test_ALONE})
endfunction()

# A program that the tests of shmtrace_test(TEST) run. test::program(NAME) gives its path.
function(shmtrace_test_program test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE shmtrace::shmtrace)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin)
  add_dependencies(${test}_test ${name})
endfunction()

foreach(folder
  analysis/calls
  analysis/latency
  analysis/stalls
  capture/record
  capture/watch
  end_to_end/compatibility
  end_to_end/guest
  end_to_end/limits
  end_to_end/package
  end_to_end/soak
  formats/ftrace/live
  formats/ftrace/text
  formats/recording
  formats/segment
  formats/spdk
  fuzz
  output/dump
  output/perfetto
  output/prometheus
  python
  read/core
  read/input
  shared/control
  shared/filter
  support
  support/checked
  writer/hooks
  writer/protocol
  writer/ring
  writer/runtime
)
  add_subdirectory(${folder})
endforeach()
