# These build small programs against the installed tree, which a sanitizer's runtime would not suit.
if(NOT SHMTRACE_SANITIZE)
  shmtrace_test(package
    SOURCES headers_test.cpp install_test.cpp layers_test.cpp)
  get_property(layers GLOBAL PROPERTY SHMTRACE_LAYERS)
  list(JOIN layers , layers)
  target_compile_definitions(package_test PRIVATE SHMTRACE_LAYERS="${layers}")
  # A test compiles it. This only tells the linter how.
  add_library(every_macro OBJECT EXCLUDE_FROM_ALL every_macro.c)
  target_link_libraries(every_macro PRIVATE shmtrace_headers)
endif()
