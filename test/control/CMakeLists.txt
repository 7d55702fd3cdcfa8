shmtrace_test(control shmtrace::shmtrace)
target_sources(control_test PRIVATE application.cpp)
shmtrace_test_program(control steered_application steered_application.cpp)
shmtrace_test_program(control steered_from_c steered_from_c.c)
