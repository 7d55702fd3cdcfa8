cmake_minimum_required(VERSION 3.22)
project(shmtrace
  VERSION 1.0.0
  DESCRIPTION "Tracepoints in shared memory for polled-mode applications"
  LANGUAGES C CXX)

option(SHMTRACE_BUILD_TOOLS "Build the tools and examples, not only the library" ${PROJECT_IS_TOP_LEVEL})
option(SHMTRACE_WERROR "Treat warnings as errors" OFF)
set(SHMTRACE_SANITIZE "" CACHE STRING "Sanitizers for every target, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests and benchmarks" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

include(GNUInstallDirs)
include(cmake/Targets.cmake)

if(SHMTRACE_BUILD_TOOLS)
  find_package(PkgConfig REQUIRED)
  find_package(fmt REQUIRED)
  find_package(nlohmann_json REQUIRED)
endif()

add_subdirectory(lib)
if(SHMTRACE_BUILD_TOOLS)
  add_subdirectory(apps)
  add_subdirectory(examples)
  if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
    enable_testing()
    add_subdirectory(test)
    add_subdirectory(benchmarks)
  endif()
endif()
include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL AND SHMTRACE_BUILD_TOOLS)
  include(cmake/Package.cmake)
endif()
