# An installed program. The arguments are as for shmtrace_library().
function(shmtrace_tool name)
  add_executable(${name})
  shmtrace_connect(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE shmtrace_app)
  install(TARGETS ${name})
endfunction()

add_subdirectory(common)
add_subdirectory(trace)
add_subdirectory(trace_record)
