shmtrace_test(latency
  SOURCES agreement_test.cpp diff_test.cpp effort_test.cpp latency_test.cpp report_test.cpp
    truth_test.cpp
    ../check/check_test.cpp ../timeline/timeline_test.cpp ../why/why_test.cpp
  LIBRARIES rapidcheck)
add_dependencies(latency_test storage_target wal_engine)
