shmtrace_test(graph
  SOURCES graph_test.cpp)
add_dependencies(graph_test storage_target_instrumented)
