add_library(shmtrace_headers INTERFACE)
target_include_directories(shmtrace_headers INTERFACE ${PROJECT_SOURCE_DIR}/include)

# A parent project's -finstrument-functions must not reach the tracer, and Clang cannot negate it.
string(REGEX REPLACE "-finstrument-functions[^ ]*" "" CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS}")
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX "^-finstrument-functions")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

# What an application links. It needs nothing but the C and C++ runtimes.
set(writing_side base catalog filter_vm filter control runtime functions)
foreach(directory IN LISTS writing_side)
  add_subdirectory(${directory})
endforeach()

if(SHMTRACE_BUILD_TOOLS)
  shmtrace_add_subdirectories(${writing_side})
endif()
