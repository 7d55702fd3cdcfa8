find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Makes the *_test.cpp files of the current directory one program, whose tests carry the label NAME.
# CTest runs each test in a process of its own, so each may start a tracer.
# Further arguments are libraries to link, or ALONE for tests that need the processors to themselves.
function(shmtrace_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test ALONE "" "")
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE test_support GTest::gtest_main ${test_UNPARSED_ARGUMENTS})
  target_compile_options(${name}_test PRIVATE -O0)  # They take longer to optimise than to run.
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

shmtrace_add_subdirectories()
