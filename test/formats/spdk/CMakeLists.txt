add_library(test_spdk_writer STATIC spdk_writer.cpp)
target_include_directories(test_spdk_writer PUBLIC ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(test_spdk_writer PUBLIC shmtrace_base)

shmtrace_test(spdk test_spdk_writer)
