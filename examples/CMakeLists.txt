add_subdirectory(storage_target)
add_subdirectory(minimal)
add_subdirectory(wal)
