find_package(Boost REQUIRED CONFIG)
shmtrace_library(segment shmtrace_model shmtrace_control PRIVATE Boost::headers)
