add_subdirectory(storage_target)  # First, since it defines a function for the others.
shmtrace_add_subdirectories(storage_target)
