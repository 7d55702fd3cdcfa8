add_library(shmtrace_headers INTERFACE)
target_include_directories(shmtrace_headers INTERFACE ${PROJECT_SOURCE_DIR}/include)

# What an application links. It needs nothing but the C and C++ runtimes.
set(writing_side base catalog filter_vm filter control runtime)
foreach(directory IN LISTS writing_side)
  add_subdirectory(${directory})
endforeach()

if(SHMTRACE_BUILD_TOOLS)
  shmtrace_add_subdirectories(${writing_side})
endif()
