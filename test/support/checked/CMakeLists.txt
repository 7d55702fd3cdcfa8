add_library(checked_events STATIC checked_events.cpp)
target_include_directories(checked_events PUBLIC ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(checked_events PUBLIC shmtrace::shmtrace shmtrace_all_layers)
