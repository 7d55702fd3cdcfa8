add_library(shmtrace_headers INTERFACE)
target_include_directories(shmtrace_headers INTERFACE ${PROJECT_SOURCE_DIR}/include)

# A parent project's -finstrument-functions must not reach the tracer, and Clang cannot negate it.
string(REGEX REPLACE "-finstrument-functions[^ ]*" "" CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS}")
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX "^-finstrument-functions")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

# The layers, from the bottom up. A folder can use only those before it.

# What an application links. It needs nothing but the C and C++ runtimes.
set(writing_side
  base
  shared/catalog shared/filter_vm shared/filter shared/control
  writer/runtime writer/hooks)

# What only the tools link.
set(reading_side
  base/output
  model
  formats/segment formats/recording formats/spdk
  formats/ftrace/text formats/ftrace/binary formats/ftrace/requests formats/ftrace/live
  formats/spdk/text formats/table
  read/core read/input read/set
  symbols
  analysis/common analysis/causes analysis/stalls analysis/latency analysis/calls analysis/summary
  analysis/why analysis/timeline analysis/check analysis/live
  capture/record capture/live capture/watch
  output/common output/text output/json output/csv output/arrow output/dump output/html
  output/perfetto output/live output/prometheus)

foreach(folder IN LISTS writing_side)
  add_subdirectory(${folder})
endforeach()
if(SHMTRACE_BUILD_TOOLS)
  foreach(folder IN LISTS reading_side)
    add_subdirectory(${folder})
  endforeach()
endif()

# For the tests, which may look into any layer.
set(libraries ${writing_side} ${reading_side})
list(FILTER libraries EXCLUDE REGEX ^writer/)
list(TRANSFORM libraries REPLACE / _)
list(TRANSFORM libraries PREPEND shmtrace_)
add_library(shmtrace_all_layers INTERFACE)
target_include_directories(shmtrace_all_layers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(shmtrace_all_layers INTERFACE ${libraries})
