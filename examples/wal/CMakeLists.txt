add_executable(wal_engine log.cpp main.cpp)
target_link_libraries(wal_engine PRIVATE shmtrace::shmtrace)
shmtrace_use(wal_engine base)  # Only for its error messages and the numbers on the command line.
