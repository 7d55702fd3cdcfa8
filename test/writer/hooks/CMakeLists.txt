# The tests build these again with each compiler, which a sanitizer's runtime would not suit.
if(NOT SHMTRACE_SANITIZE)
  shmtrace_test(functions
    SOURCES calls_test.cpp stack_test.cpp)
  shmtrace_test_program(functions traced_calls traced_calls.cpp)
  target_compile_options(traced_calls PRIVATE -O0 -finstrument-functions)
  target_link_libraries(traced_calls PRIVATE shmtrace::functions ${CMAKE_DL_LIBS})

  add_library(traced_plugin MODULE traced_plugin.c)
  target_compile_options(traced_plugin PRIVATE -O0 -finstrument-functions)
  add_dependencies(functions_test traced_plugin storage_target)
endif()
