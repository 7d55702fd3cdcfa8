# Settings and helpers for the project's own targets. None of this reaches a consumer.

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion)
if(SHMTRACE_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports overlapping copies inside std::string that cannot happen.
  add_compile_options(-Wno-restrict)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_UNITY_BUILD)
  # It takes the source files of a unity build for headers.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(SHMTRACE_SANITIZE)
  add_compile_options(-fsanitize=${SHMTRACE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SHMTRACE_SANITIZE})
  # A C program must bring the sanitizer's C++ part for our library.
  add_link_options("$<$<LINK_LANG_AND_ID:C,Clang>:-fsanitize-link-c++-runtime;-lstdc++>")
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # The fences that ThreadSanitizer does not model order what other processes read.
    add_compile_options(-Wno-tsan)
  endif()
endif()

find_package(Threads REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/Precompile.cmake)

# Lets `target` include the headers of one folder of lib/, and links that folder's library.
# The folder is reached through a directory of its own, which holds links to its headers and nothing
# else: not even a folder inside it, which is another library.
function(shmtrace_use target folder)
  string(REPLACE / _ name ${folder})
  if(NOT TARGET shmtrace_${name})
    message(FATAL_ERROR "${target} may not use lib/${folder}: lib/CMakeLists.txt does not list it earlier")
  endif()
  if(folder MATCHES ^writer/ AND NOT target MATCHES ^shmtrace_writer_)
    message(FATAL_ERROR "${target} may not use lib/${folder}, which is for applications alone")
  endif()
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/layers/${name}/lib)
  if(NOT target STREQUAL shmtrace_${name})
    target_link_libraries(${target} PUBLIC shmtrace_${name})
  endif()
endfunction()

# Gives a target of lib/ or apps/ what it names, and no more: USES does not pass on to its users.
function(shmtrace_connect target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;USES;PACKAGES")
  target_sources(${target} PRIVATE ${given_SOURCES})
  target_link_libraries(${target} PUBLIC shmtrace_headers ${given_PACKAGES})
  foreach(folder IN LISTS given_USES)
    shmtrace_use(${target} ${folder})
  endforeach()
endfunction()

# Makes the current folder of lib/ a static library: lib/read/core is shmtrace_read_core.
#   SOURCES   its source files
#   USES      each folder of lib/ whose headers it includes, directly or through another header
#   PACKAGES  other libraries; those after PRIVATE appear in none of its headers
function(shmtrace_library)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/lib ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE / _ name ${folder})
  set(links ${PROJECT_BINARY_DIR}/layers/${name}/lib/${folder})
  file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${links})
  file(GLOB headers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.h *.hpp)
  foreach(header IN LISTS headers)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${links}/${header} SYMBOLIC)
  endforeach()
  set_property(GLOBAL APPEND PROPERTY SHMTRACE_LAYERS ${folder})

  add_library(shmtrace_${name} STATIC)
  shmtrace_use(shmtrace_${name} ${folder})
  shmtrace_connect(shmtrace_${name} ${ARGN})
  set_target_properties(shmtrace_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  if(NOT folder MATCHES "^(base|shared|writer)")
    shmtrace_precompile(shmtrace_${name} libraries)
  endif()
  # An application's -finstrument-functions must not reach the tracer's own code.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(shmtrace_${name} PRIVATE -fno-instrument-functions)
  endif()
endfunction()
