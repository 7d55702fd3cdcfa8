# The sanitizers see the tool's side of these in output/dump and capture/live.
if(SHMTRACE_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()
foreach(name tables package)
  add_test(NAME Python.${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_BINARY_DIR} tests/test_${name}.py)
  set_tests_properties(Python.${name} PROPERTIES LABELS python TIMEOUT 300 SKIP_RETURN_CODE 77)
endforeach()
