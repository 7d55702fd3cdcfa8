shmtrace_test(watch
  SOURCES incident_test.cpp live_test.cpp replay_test.cpp
    ../live/metrics_test.cpp ../live/top_test.cpp
  LIBRARIES test_spdk_writer)
shmtrace_test_program(watch watched_target watched_target.cpp)
add_dependencies(watch_test storage_target)
