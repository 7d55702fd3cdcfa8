add_library(test_spdk_writer STATIC spdk_writer.cpp)
target_include_directories(test_spdk_writer PUBLIC ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(test_spdk_writer PUBLIC shmtrace_all_layers)

shmtrace_test(spdk
  SOURCES corpus_test.cpp gaps_test.cpp join_test.cpp layouts_test.cpp live_test.cpp names_test.cpp
  LIBRARIES test_spdk_writer)
