shmtrace_test(export
  SOURCES export_test.cpp)
add_dependencies(export_test storage_target)
