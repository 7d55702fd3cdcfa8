shmtrace_sources(sources)
add_executable(shmtrace ${sources})
target_link_libraries(shmtrace PRIVATE shmtrace_app)
install(TARGETS shmtrace)
