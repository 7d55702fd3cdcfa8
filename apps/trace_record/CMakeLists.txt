shmtrace_sources(sources)
add_executable(shmtrace_record ${sources})
target_link_libraries(shmtrace_record PRIVATE shmtrace_app)
install(TARGETS shmtrace_record)
