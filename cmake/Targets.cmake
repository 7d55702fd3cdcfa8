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

# The source files of the current directory.
function(shmtrace_sources variable)
  file(GLOB found CONFIGURE_DEPENDS *.c *.cpp)
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Makes the current directory of lib/ the static library shmtrace_NAME. The arguments go to
# target_link_libraries(), and are the list of what the directory may use.
function(shmtrace_library name)
  shmtrace_sources(sources)
  add_library(shmtrace_${name} STATIC ${sources})
  target_include_directories(shmtrace_${name} PUBLIC ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(shmtrace_${name} PUBLIC shmtrace_headers ${ARGN})
  set_target_properties(shmtrace_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  # An application's -finstrument-functions must not reach the tracer's own code.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(shmtrace_${name} PRIVATE -fno-instrument-functions)
  endif()
endfunction()

# Adds each directory below the current one that has a CMakeLists.txt, except those named.
function(shmtrace_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(directory ${list} DIRECTORY)
    if(NOT directory IN_LIST ARGN)
      add_subdirectory(${directory})
    endif()
  endforeach()
endfunction()
