if(SHMTRACE_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()
add_test(NAME Prometheus.ScrapesTheExample
  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/scrape_test.py ${PROJECT_BINARY_DIR}/bin)
set_tests_properties(Prometheus.ScrapesTheExample PROPERTIES
  LABELS prometheus TIMEOUT 300 SKIP_RETURN_CODE 77)
