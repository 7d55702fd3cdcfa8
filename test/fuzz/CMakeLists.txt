option(SHMTRACE_FUZZ "Link the libFuzzer program; scripts/fuzz.sh sets it" OFF)

add_library(fuzz_targets STATIC commands.cpp pieces.cpp targets.cpp)
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(fuzz_targets PUBLIC shmtrace_all_layers)
target_compile_options(fuzz_targets PRIVATE -O1)

add_executable(fuzz_seed seed.cpp)
target_link_libraries(fuzz_seed PRIVATE fuzz_targets)

if(SHMTRACE_FUZZ)
  add_executable(fuzzer fuzzer.cpp)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT fuzzer.cpp)
endif()
target_link_libraries(fuzzer PRIVATE fuzz_targets)

shmtrace_test(fuzz
  SOURCES replay_test.cpp
  LIBRARIES fuzz_targets)
