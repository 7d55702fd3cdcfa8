shmtrace_test(export)
add_dependencies(export_test storage_target)
