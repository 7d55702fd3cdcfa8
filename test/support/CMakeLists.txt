add_library(test_support STATIC json.cpp model_application.cpp process.cpp sandbox.cpp synthetic.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/test PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(test_support PUBLIC shmtrace_all_layers GTest::gtest GTest::gmock)
target_compile_options(test_support PRIVATE -O0)
target_compile_definitions(test_support PRIVATE
  SHMTRACE_BUILD_DIR="${PROJECT_BINARY_DIR}"
  SHMTRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
