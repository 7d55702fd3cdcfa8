shmtrace_library(analysis shmtrace_model)
if(EXISTS ${PROJECT_SOURCE_DIR}/lib/symbols/CMakeLists.txt)
  target_link_libraries(shmtrace_analysis PUBLIC shmtrace_symbols)
endif()
