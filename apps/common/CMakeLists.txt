find_package(CLI11 REQUIRED)
shmtrace_library(app shmtrace_input shmtrace_capture shmtrace_output shmtrace_tracefs
  PRIVATE CLI11::CLI11)
target_include_directories(shmtrace_app PUBLIC ${PROJECT_SOURCE_DIR}/apps)
target_compile_definitions(shmtrace_app PRIVATE SHMTRACE_VERSION="${PROJECT_VERSION}")
