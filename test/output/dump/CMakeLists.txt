shmtrace_test(output
  SOURCES commands_test.cpp dump_test.cpp objects_test.cpp values_test.cpp
  LIBRARIES shmtrace::shmtrace)
