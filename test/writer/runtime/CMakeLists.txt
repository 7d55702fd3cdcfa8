shmtrace_test(runtime
  SOURCES api_test.cpp lifetime_test.cpp segment_file_test.cpp sites_test.cpp defined_test.cpp
  LIBRARIES checked_events ${CMAKE_DL_LIBS})
target_sources(runtime_test PRIVATE c_api.c c_sites.c)
add_dependencies(runtime_test wal_engine)

add_library(test_plugin MODULE plugin.cpp)
target_link_libraries(test_plugin PRIVATE shmtrace::shmtrace)
set_target_properties(test_plugin PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin)
add_dependencies(runtime_test test_plugin)

shmtrace_test_program(runtime reused_descriptor reused_descriptor.cpp)
shmtrace_test_program(runtime static_lifetimes static_lifetimes.cpp)

# Its files each have their own tracepoints, in variables of the same names.
set_target_properties(runtime_test PROPERTIES UNITY_BUILD OFF)
